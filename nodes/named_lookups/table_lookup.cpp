#include "nodes/named_lookups/table_lookup.h"

#include "connections/formats/file_connection.h"
#include "connections/http/http_type.h"
#include "expressions/expression_setting.h"
#include "nodes/table_settings.h"
#include "runtime/columns/convert.h"
#include "runtime/os/temporary_file.h"
#include "runtime/tables/table_scan.h"
#include "runtime/text/ascii.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/count_of.h"
#include "runtime/text/names.h"

#include <QFile>

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

std::string_view withoutLead(std::string_view text) {
    return trimAscii(withoutByteOrderMark(text));
}

class TableLoader {
public:
    TableLoader(const Json& settings, FlowResources& flow, SqlUse sql)
        : settings_(settings), flow_(flow), sql_(sql),
          source_(inSetting("connectionId",
                            [&] { return flow.connections.resolve(settings["connectionId"].text()); })),
          filter_(settings["filter"].text()) {}

    NamedLookup load() {
        const ConnectionKind kind = source_.kind;
        TableRequest request = tableRequestOf(settings_);
        // So that a message can name a row by its number. A server would have to sort for that.
        request.inStoredOrder = flow_.registry.connectionType(source_.settings["type"].text()).isLocal;
        if (!request.query.empty() && (sql_ == SqlUse::Refused || kind == ConnectionKind::WebService))
            throw SettingError("query", "no query can be sent here. Give a \"table\".");
        if (kind == ConnectionKind::WebService)
            return fromUrl();
        for (const char* key : {"recordPath", "paging"}) {
            if (!settings_[key].isNull())
                throw SettingError(key, "it is only for an http connection. Remove it.");
        }
        if (kind == ConnectionKind::File && namesNoColumns()) {
            const std::string& path = source_.settings["path"].text();
            return fromObject(readJsonText(path), path);
        }
        if (sql_ == SqlUse::Allowed && kind == ConnectionKind::Database)
            request.filter = std::exchange(filter_, {});
        // A connection to a file keeps the one that it first opened, which a reload must not.
        if (kind == ConnectionKind::File && settings_["pollMs"].toInt() > 0)
            source_.connection = flow_.registry.connectionType(source_.settings["type"].text())
                                     .create(source_.settings, flow_.references.environment());
        // The fault may lie in the table, the query or the filter, and says which itself.
        const TablePtr table = source_.connection->open(request);
        return fromTable(*table, table->title());
    }

private:
    bool namesNoColumns() const {
        return settings_["keyColumn"].text().empty() && settings_["valueColumn"].text().empty() &&
               settings_["recordPath"].text().empty() && filter_.empty();
    }

    NamedLookup fromObject(std::string_view text, const std::string& origin) const {
        Json object;
        try {
            object = Json::parse(withoutLead(text));
        } catch (const JsonSyntaxError&) {
            // Then it is CSV or JSON Lines, which have columns.
        }
        const auto isNested = [](const Json::Member& entry) {
            return entry.value.isArray() || entry.value.isObject();
        };
        if (!object.isObject() || std::ranges::any_of(object.members(), isNested))
            throw SettingError(
                "keyColumn",
                fmt::format("it needs a value, as does \"valueColumn\", since {} is not one JSON "
                            "object of keys and values.",
                            origin));
        return {lookupMapOf(object, settings_["injective"].isTrue()), origin};
    }

    NamedLookup fromUrl() const {
        const std::shared_ptr<const HttpApi> api =
            httpApiOf(source_.settings, flow_.references.environment());
        const std::string origin = "the reply from " + api->resource();
        const std::string& paging = settings_["paging"]["type"].text();
        Json request = settings_;
        request.set("method", "GET");
        request.set("path", settings_["table"]);
        if (!paging.empty() && paging != "none")
            return fromTable(*api->openPages(request), origin);
        const std::string body = api->downloadWhole(request);
        if (withoutLead(body).starts_with('<'))
            throw BackendError("{} is a web page, not CSV or JSON. Check the path, and that no log-in page "
                               "stands in the way.",
                               origin);
        return namesNoColumns() ? fromObject(body, origin) : fromDownload(body, origin);
    }

    /// Through a file, so that it is read just as one would be.
    NamedLookup fromDownload(std::string_view body, const std::string& origin) const {
        TemporaryFile file;
        file.append(body);
        const std::string path = pathOfDescriptor(file.descriptor());
        const FormatType& format = formatOfContent(flow_.registry.formatTypes(), withoutLead(body));
        const ConnectionType& type = flow_.registry.connectionType("file");
        Json settings = resolveSettings(
            type.settings, Json::object({{"path", "reply"}, {"format", format.type}}), flow_.references, {});
        settings.set("path", path);
        settings.set("recordPath", settings_["recordPath"]);
        settings.set("shownAs", origin);
        // Without the cache, since no later binding sees this file.
        return fromTable(
            *type.create(settings, {.sampleOnly = flow_.references.environment().samplesFiles()})->open({}),
            origin);
    }

    size_t columnOf(const char* setting, const Table& table) const {
        const std::string& name = settings_[setting].text();
        if (name.empty())
            throw SettingError(setting, "it needs a value. " + suggestName(name, namesOf(table.schema())));
        return inSetting(setting, [&] { return requireColumn(table.schema(), name, table.title()); });
    }

    NamedLookup fromTable(const Table& table, const std::string& origin) const {
        LookupMap::Builder builder;
        const bool injective = settings_["injective"].isTrue();
        // An empty JSON array has no columns to look for, and that is no cause for a warning.
        if (table.schema().empty())
            return {std::move(builder).finish(injective), origin};
        const uint64_t keyless = readEntries(table, builder);
        NamedLookup lookup{std::move(builder).finish(injective), origin};
        if (const std::vector<std::string> omissions = table.omissions(); !omissions.empty())
            lookup.origin += fmt::format(" ({})", fmt::join(omissions, "; "));
        // Only now, since a table finds some of them as it is read.
        for (const std::string& warning : table.warnings())
            lookup.warnings.push_back("may be wrong: " + warning);
        if (keyless > 0)
            lookup.warnings.push_back(
                fmt::format("leaves out {} of {} with a value but no key.", countOf(keyless, "row"), origin));
        return lookup;
    }

    /// Gives how many rows have a value but no key.
    uint64_t readEntries(const Table& table, LookupMap::Builder& builder) const {
        const size_t keyColumn = columnOf("keyColumn", table);
        const size_t valueColumn = columnOf("valueColumn", table);
        std::set<size_t> needed{keyColumn, valueColumn};
        ExpressionPtr filter;
        if (!filter_.empty()) {
            filter =
                compileSetting(expressionContextOf(flow_), "filter", filter_, table.schema(), Type::Bool);
            std::ranges::copy(filter->columnsUsed(), std::inserter(needed, needed.end()));
        }

        const RunContext run({}, flow_.references.environment().sampleOnly, CancellationScope::flag());
        uint64_t keyless = 0;
        scanTable(table, {needed.begin(), needed.end()}, run, [&](const Batch& all) -> Completion {
            const Batch rows = filter ? take(all, rowsThatMeet(*filter, all, table)) : all;
            return [&, keys = asText(rows.columns[keyColumn]), values = asText(rows.columns[valueColumn])] {
                keyless += addEntries(*keys, *values, builder);
            };
        });
        return keyless;
    }

    static RowList rowsThatMeet(const Expression& filter, const Batch& rows, const Table& table) {
        RowErrors errors;
        const ColumnPtr truths = filter.evaluate(rows, errors);
        if (!errors.empty()) {
            const RowError first = errors.inRowOrder().front();
            const std::string place = table.placeOf(rows.numbers[first.row]);
            throw RunError("its filter fails on {} of {}: {}", place.empty() ? "a row" : place, table.title(),
                           first.message);
        }
        RowList kept;
        for (uint32_t row = 0; row < rows.rows; ++row) {
            if (!truths->isNull(row) && truths->values<bool>()[row])
                kept.push_back(row);
        }
        return kept;
    }

    static uint64_t addEntries(const Column& keys, const Column& values, LookupMap::Builder& builder) {
        uint64_t keyless = 0;
        for (size_t row = 0; row < keys.size(); ++row) {
            if (!keys.isNull(row))
                builder.add(keys.texts()[row],
                            values.isNull(row) ? std::nullopt : std::optional(values.texts()[row]));
            else if (!values.isNull(row))
                ++keyless;
        }
        return keyless;
    }

    const Json& settings_;
    FlowResources& flow_;
    SqlUse sql_;
    ResolvedConnection source_;
    /// Empty once the database has taken it over.
    std::string filter_;
};

}

NamedLookup loadTableLookup(const Json& settings, FlowResources& flow, SqlUse sql) {
    return TableLoader(settings, flow, sql).load();
}

}
