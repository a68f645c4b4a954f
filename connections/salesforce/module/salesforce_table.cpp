#include "connections/salesforce/module/salesforce_table.h"

#include "connections/http/module/async_table.h"
#include "connections/salesforce/module/key_queries.h"
#include "connections/salesforce/module/partial_records.h"
#include "runtime/columns/convert.h"
#include "runtime/tables/predicate.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

ColumnPtr cellsOf(const std::vector<JsonToken>& records, const SoqlColumn& column) {
    if (!accountsFor(records.front(), column.name))
        throw BackendError("Salesforce's records lack {}. Give that item an alias in the query.",
                           inQuotes(column.name));
    if (column.isSubquery)
        return jsonCells(records, column.name + ".records", Type::Json);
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

/// The positions of those whose content is to be fetched. A preview spends no API calls on that.
std::vector<size_t> blobsAmong(const std::vector<SoqlColumn>& columns, const Service& service) {
    std::vector<size_t> blobs;
    for (size_t column = 0; column < columns.size(); ++column) {
        if (columns[column].isBlob && !service.isPreview())
            blobs.push_back(column);
    }
    return blobs;
}

class QueryScan : public Scan {
public:
    QueryScan(Service service, Pager pager, std::vector<SoqlColumn> columns, const RunContext& run)
        : service_(std::move(service)), pager_(std::move(pager)), columns_(std::move(columns)),
          blobs_(blobsAmong(columns_, service_)), run_(run) {}

    Task next() override {
        if (taken_ == page_.records.size()) {
            if (pager_.isDone())
                return {};
            page_ =
                std::ranges::any_of(columns_, &SoqlColumn::isSubquery)
                    ? pager_.read(withWholeSubqueries(service_.ask(pager_.request(), run_), service_, run_))
                    : pager_.readNext(service_, &run_);
            taken_ = 0;
        }
        // Few blobs at a time, since each is a whole file.
        const std::span rest = std::span(page_.records).subspan(taken_);
        const std::span records =
            blobs_.empty() ? rest : rest.first(std::min(rest.size(), service_.concurrency()));
        taken_ += records.size();
        const uint64_t first = std::exchange(rowsRead_, rowsRead_ + records.size());
        return [this, page = Page{page_.text, {records.begin(), records.end()}}, first] {
            ScanResult result{withBlobs(rowsOf(page.records, columns_))};
            result.rows.numbers.first = first;
            return result;
        };
    }

private:
    Batch withBlobs(Batch rows) const {
        if (blobs_.empty())
            return rows;
        return awaitInRun(&run_,
                          [&](const std::stop_token& unwanted) {
                              PagedFetch::Result result;
                              std::future<std::vector<Batch>> whole = result.get_future();
                              fetchBlobs(service_.client(), {rows}, blobs_, unwanted, std::move(result));
                              return whole;
                          })
            .front();
    }

    Service service_;
    Pager pager_;
    std::vector<SoqlColumn> columns_;
    std::vector<size_t> blobs_;
    const RunContext& run_;
    Page page_;
    size_t taken_ = 0;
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
        readsActivities_ = readsActivities(*org, query_.empty() ? select({}) : query_);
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
        return std::make_unique<QueryScan>(service(), pagerFor(soql), wanted, run);
    }

    std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                               const std::vector<size_t>& columns,
                                               std::stop_token unwanted) const override {
        std::vector<SoqlColumn> wanted = chosen(columns);
        const std::string start =
            select(wanted) + " WHERE " + (filter_.empty() ? "" : '(' + filter_ + ") AND ");
        PagedFetch fetch;
        if (std::vector<size_t> blobs = blobsAmong(wanted, service()); !blobs.empty()) {
            fetch.complete = [client = &service().client(), blobs = std::move(blobs),
                              unwanted](std::vector<Batch> rows, PagedFetch::Result result) {
                fetchBlobs(*client, std::move(rows), blobs, unwanted, std::move(result));
            };
        }
        for (const std::string& soql : keyQueries(start, chosen(keyColumns), keys))
            fetch.walks.push_back({pagerFor(soql)});
        // Salesforce may take two keys for equal that differ here, and then two queries give one record.
        fetch.rowsOf = [wanted = std::move(wanted), seen = std::set<std::string>(),
                        mayRepeat = fetch.walks.size() > 1](const Page& page) mutable {
            std::vector<JsonToken> records;
            for (const JsonToken& record : page.records) {
                const std::optional<JsonToken> address =
                    mayRepeat ? jsonAt(record, "attributes.url") : std::nullopt;
                if (!address || seen.emplace(address->text).second)
                    records.push_back(record);
            }
            return rowsOf(records, wanted);
        };
        return fetchPages(service(), std::move(fetch), std::move(unwanted));
    }

private:
    Pager pagerFor(const std::string& soql) const {
        return org_->query(readsActivities_ ? withoutDeleted(*org_, soql) : soql, readsActivities_);
    }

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
    bool readsActivities_ = false;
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
