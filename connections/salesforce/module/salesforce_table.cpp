#include "connections/salesforce/module/salesforce_table.h"

#include "connections/http/module/async_table.h"
#include "connections/salesforce/module/key_queries.h"
#include "runtime/columns/convert.h"
#include "runtime/tables/predicate.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// Whether the record has the field, or else no parent that could have it.
bool accountsFor(const JsonToken& record, std::string_view path) {
    if (jsonAt(record, path))
        return true;
    const size_t dot = path.find('.');
    const std::optional<JsonToken> parent =
        dot == std::string_view::npos ? std::nullopt : jsonAt(record, path.substr(0, dot));
    return parent && (parent->kind == JsonNull || accountsFor(*parent, path.substr(dot + 1)));
}

ColumnPtr cellsOf(const std::vector<JsonToken>& records, const SoqlColumn& column) {
    if (!accountsFor(records.front(), column.name))
        throw BackendError("Salesforce's records lack {}. Give that item an alias in the query.",
                           inQuotes(column.name));
    if (column.isSubquery) {
        for (const JsonToken& record : records) {
            if (const std::optional<JsonToken> done = jsonAt(record, column.name + ".done");
                done && done->text != "true")
                throw RunError("a record has more {} than Salesforce gives in a subquery. Read them with a "
                               "query of their own.",
                               column.name);
        }
        return jsonCells(records, column.name + ".records", Type::Json);
    }
    const Type type = column.type.type;
    const ColumnPtr cells = jsonCells(records, column.name, type == Type::Json ? Type::Json : Type::Text);
    RowErrors errors;
    const ColumnPtr values = isStoredAsView(type) ? cells : convert(cells, type, errors, column.name);
    if (!errors.empty())
        throw BackendError("Salesforce gave a value that is not of its field's type: {}",
                           errors.inRowOrder().front().message);
    return relabel(*values, column.type);
}

Batch rowsOf(const std::vector<JsonToken>& records, const std::vector<SoqlColumn>& columns) {
    Batch rows{{}, records.size()};
    for (const SoqlColumn& column : columns)
        rows.columns.push_back(records.empty() ? makeColumn(column.type, 0) : cellsOf(records, column));
    return rows;
}

class QueryScan : public Scan {
public:
    QueryScan(Service service, Pager pager, std::vector<SoqlColumn> columns, const RunContext& run)
        : service_(std::move(service)), pager_(std::move(pager)), columns_(std::move(columns)), run_(run) {}

    Task next() override {
        if (pager_.isDone())
            return {};
        Page page = pager_.read(service_.ask(pager_.request(), run_));
        const uint64_t first = std::exchange(rowsRead_, rowsRead_ + page.records.size());
        return [this, page = std::move(page), first] {
            ScanResult result{rowsOf(page.records, columns_)};
            result.rows.numbers.first = first;
            return result;
        };
    }

private:
    Service service_;
    Pager pager_;
    std::vector<SoqlColumn> columns_;
    const RunContext& run_;
    uint64_t rowsRead_ = 0;
};

class SalesforceTable : public AsyncTable {
public:
    SalesforceTable(const std::shared_ptr<const Org>& org, const TableRequest& request)
        : AsyncTable(org->service()), org_(org) {
        if (request.query.empty()) {
            const auto object = org->describe(request.table);
            object_ = object->name;
            filter_ = withParameters(*org, request.filter, object_, request.parameters);
            for (const ObjectField& field : object->fields)
                columns_.push_back({field});
        } else {
            query_ = withParameters(*org, request.query, "", request.parameters);
            columns_ = columnsOf(*org, query_);
        }
        for (const SoqlColumn& column : columns_)
            schema_.push_back({column.name, column.type});
    }

    const Schema& schema() const override { return schema_; }
    std::string title() const override {
        return query_.empty() ? "object " + inQuotes(object_) : "the query";
    }
    bool hasOwnOrder() const override { return false; }
    bool canFetchBy(size_t column) const override { return query_.empty() && columns_[column].canBeAskedFor; }

    std::vector<std::string> decisions() const override {
        return filter_.empty() ? Table::decisions() : std::vector{"WHERE " + filter_};
    }

    /// Only for an incremental load by a time, since records have no order that a condition is sure to keep.
    TablePtr narrowed(const Predicate& wanted) const override {
        if (wanted.kind != Predicate::Kind::Since || !query_.empty() || !filter_.empty())
            return nullptr;
        const SoqlColumn& column = columns_[wanted.column];
        const std::string_view time = wanted.values.front();
        const Type type = column.type.type;
        if (type != Type::Date && type != Type::Instant)
            return nullptr;
        auto part = std::make_shared<SalesforceTable>(*this);
        // To the day, or to the second.
        part->filter_ = fmt::format("{0} >= {1}{2} OR {0} = null", column.name, time.substr(0, 10),
                                    type == Type::Date ? "" : fmt::format("T{}Z", time.substr(11, 8)));
        return part;
    }

    /// As many ids as one URL holds beside a long list of fields. Longer keys take several queries.
    size_t mostKeysPerFetch(size_t keyColumns) const override { return keyColumns == 1 ? 500 : 100; }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        const std::vector<SoqlColumn> wanted = chosen(columns);
        const std::string soql =
            query_.empty() ? select(wanted) + (filter_.empty() ? "" : " WHERE " + filter_) : query_;
        return std::make_unique<QueryScan>(service(), org_->query(soql), wanted, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        std::vector<SoqlColumn> wanted = chosen(columns);
        const std::string start =
            select(wanted) + " WHERE " + (filter_.empty() ? "" : '(' + filter_ + ") AND ");
        std::vector<Pager> pagers;
        for (const std::string& soql : keyQueries(start, chosen(keyColumns), keys))
            pagers.push_back(org_->query(soql));
        // Salesforce may take two keys for equal that differ here, and then two queries give one record.
        const auto newRows = [wanted = std::move(wanted), seen = std::set<std::string>(),
                              mayRepeat = pagers.size() > 1](const Page& page) mutable {
            std::vector<JsonToken> records;
            for (const JsonToken& record : page.records) {
                const std::optional<JsonToken> address =
                    mayRepeat ? jsonAt(record, "attributes.url") : std::nullopt;
                if (!address || seen.emplace(address->text).second)
                    records.push_back(record);
            }
            return rowsOf(records, wanted);
        };
        return fetchPages(service(), std::move(pagers), newRows, std::move(unwanted));
    }

private:
    std::vector<SoqlColumn> chosen(const std::vector<size_t>& positions) const {
        std::vector<SoqlColumn> columns;
        columns.reserve(positions.size());
        for (const size_t position : positions)
            columns.push_back(columns_[position]);
        return columns;
    }

    /// SOQL wants at least one field, and none twice.
    std::string select(const std::vector<SoqlColumn>& columns) const {
        std::set<std::string> names;
        for (const SoqlColumn& column : columns)
            names.insert(column.name);
        return fmt::format("SELECT {} FROM {}", names.empty() ? "Id" : fmt::to_string(fmt::join(names, ",")),
                           object_);
    }

    std::shared_ptr<const Org> org_;
    std::string object_;
    std::string filter_;
    std::string query_;
    std::vector<SoqlColumn> columns_;
    Schema schema_;
};

}

TablePtr openSalesforceTable(const std::shared_ptr<const Org>& org, const TableRequest& request) {
    if (!request.schema.empty())
        throw SettingError("schema", "Salesforce has no schemas. Remove it.");
    if (!request.computed.empty())
        throw SettingError("keys", "SOQL has no expressions. Remove \"evaluateOnServer\".");
    if (request.table.empty() && request.query.empty())
        throw FlowError("name an object, such as Account, or give SOQL in \"query\".");
    if (!request.query.empty() && !request.filter.empty())
        throw FlowError("SOQL cannot filter a query. Put the condition into its WHERE.");
    return std::make_shared<SalesforceTable>(org, request);
}

}
