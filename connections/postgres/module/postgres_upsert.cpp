// How a PostgresSession upserts rows that share keys.

#include "connections/postgres/module/postgres_session.h"
#include "connections/sql/sql_text.h"
#include "runtime/values/bytes_text.h"

#include <unordered_map>

namespace rowflow {
namespace {

/// The rows that are neither the first nor the last of their key.
RowList middleRows(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) {
    std::unordered_map<std::string, std::optional<uint32_t>> lastRepeats;
    RowList middle;
    for (const uint32_t row : rows) {
        std::string key;
        for (const size_t column : destination.keys) {
            const std::string_view part = cells.columns[column]->texts()[row];
            fmt::format_to(std::back_inserter(key), "{}:{}", part.size(), part);
        }
        auto [entry, isNew] = lastRepeats.try_emplace(std::move(key));
        if (const std::optional<uint32_t> earlier = isNew ? std::nullopt : std::exchange(entry->second, row))
            middle.push_back(*earlier);
    }
    std::ranges::sort(middle);
    return middle;
}

/// For each of the destination's columns, whether it might refuse NULL. None if more than the type of each
/// value can refuse a row, or if a row leaves a trace once it is overwritten, as in a sequence.
std::optional<std::vector<bool>> nullRules(Session& session, const Destination& destination) {
    const Session::TextRows columns = session.execute(
        {"SELECT attname, (attnotnull OR typtype = 'd')::int, (attgenerated <> '' OR typcategory IN ('V', "
         "'A'))::int, "
         "(attidentity <> '' OR EXISTS (SELECT FROM pg_catalog.pg_attrdef WHERE adrelid = attrelid AND adnum "
         "= attnum "
         "AND pg_get_expr(adbin, adrelid) LIKE '%nextval%'))::int FROM pg_catalog.pg_class c "
         "JOIN pg_catalog.pg_attribute ON attrelid = c.oid JOIN pg_catalog.pg_type t ON t.oid = atttypid "
         "WHERE c.oid = ?::regclass AND relkind = 'r' AND attnum > 0 AND NOT EXISTS (SELECT FROM "
         "pg_catalog.pg_constraint WHERE conrelid = c.oid AND contype IN ('c', 'f', 'x')) AND 1 = (SELECT "
         "count(*) "
         "FROM pg_catalog.pg_index WHERE indrelid = c.oid AND (indisunique OR indexprs IS NOT NULL OR "
         "indpred IS NOT NULL))",
         {{Type::Text, destination.table}}});
    enum : uint8_t { Name, RefusesNull, IsUnusual, IsNumbered };
    std::vector<bool> refusesNull(destination.columns.size());
    for (const std::vector<std::string>& column : columns) {
        const auto written = std::ranges::find(destination.columns, column[Name], &SqlColumn::name);
        if (column[IsUnusual] == "1" || (column[IsNumbered] == "1" && written == destination.columns.end()))
            return std::nullopt;
        if (written != destination.columns.end())
            refusesNull[written - destination.columns.begin()] = column[RefusesNull] == "1";
    }
    return columns.empty() ? std::nullopt : std::optional(refusesNull);
}

/// The server keeps each version of a row until the commit, and passes them all for the next. So rows that
/// are sure to be taken and then overwritten are only checked.
RowList withoutOverwritten(Session& session, const Destination& destination, const Batch& cells,
                           std::span<const uint32_t> rows) {
    RowList middle = destination.rules == RowRules::None ? middleRows(destination, cells, rows) : RowList();
    const auto refusesNull = middle.empty() ? std::nullopt : nullRules(session, destination);
    if (!refusesNull)
        return {rows.begin(), rows.end()};
    std::erase_if(middle, [&](uint32_t row) {
        // An index may refuse a longer row.
        constexpr size_t mostBytes = 2000;
        size_t bytes = 0;
        for (size_t column = 0; column < cells.columns.size(); ++column) {
            if (cells.columns[column]->isNull(row) && (*refusesNull)[column])
                return true;
            bytes += cells.columns[column]->texts()[row].size();
        }
        return bytes > mostBytes;
    });
    for (size_t index = 0; index < cells.columns.size(); ++index) {
        const SqlColumn& column = destination.columns[index];
        std::vector<std::string> texts;
        for (const uint32_t row : middle) {
            const std::string_view text = cells.columns[index]->texts()[row];
            if (!cells.columns[index]->isNull(row))
                texts.push_back(column.type == Type::Bytes ? hexSpelling(text) : std::string(text));
        }
        session.execute({fmt::format("SELECT count(v::{}) FROM unnest(?::text[]) v", column.declaration),
                         {{Type::Text, arrayLiteral(texts)}}});
    }
    RowList kept;
    std::ranges::set_difference(rows, middle, std::back_inserter(kept));
    return kept;
}

}

/// One statement cannot change a row twice, so each row gets its own, and all are sent without waiting.
void PostgresSession::upsertEach(const Destination& destination, const Batch& cells,
                                 std::span<const uint32_t> given) {
    const RowList rows = withoutOverwritten(*this, destination, cells, given);
    PGconn* connection = connection_.get();
    check(PQenterPipelineMode(connection));
    check(PQsendPrepare(connection, "", withNumberedMarks(insertSql(destination, 1), dialect_).c_str(), 0,
                        nullptr));
    std::vector<SqlParameter> parameters(destination.columns.size());
    for (const uint32_t row : rows) {
        for (size_t column = 0; column < parameters.size(); ++column)
            parameters[column] = parameterAt(destination, cells, column, row);
        send(nullptr, parameters);
    }
    check(PQpipelineSync(connection));
    // A null follows the result of each statement.
    for (size_t result = 0; result < 2 * (rows.size() + 1); ++result)
        receive();
    settle();
}

}
