#include "connections/postgres/postgres_dialect.h"

#include "connections/sql/kept_values.h"
#include "connections/sql/sql_text.h"

namespace rowflow {
namespace {

void refuseAlteredValues(Session& session, const SqlColumn& column,
                         const std::vector<std::string_view>& texts) {
    inPieces(texts, [&](const std::vector<SqlParameter>& piece) {
        const Session::TextRows altered =
            session.execute({fmt::format("SELECT v FROM (VALUES {}) given(v) WHERE NOT ({}) LIMIT 1",
                                         repeatedList("(?::text)", piece.size()), column.keepsSql),
                             piece});
        if (!altered.empty())
            throw alteration(column, altered[0][0]);
    });
}

/// Whether the table has each row just as it is, which is why a trigger may spare itself the update.
bool hasAllRows(Session& session, const Destination& destination, const Batch& cells,
                std::span<const uint32_t> rows) {
    std::vector<std::string> marks;
    std::vector<std::string> tests;
    for (const SqlColumn& column : destination.columns) {
        const bool isKey = std::ranges::count(destination.keys, marks.size()) > 0;
        marks.push_back("?::" + column.declaration);
        tests.push_back(fmt::format(
            fmt::runtime(isKey ? "t.{} = v.column{}" : "t.{}::text IS NOT DISTINCT FROM v.column{}::text"),
            session.dialect().quoted(column.name), marks.size()));
    }
    const size_t mostRows = std::max<size_t>(1, session.dialect().mostParameters / marks.size());
    while (!rows.empty()) {
        const std::span<const uint32_t> piece = rows.first(std::min(rows.size(), mostRows));
        Statement missing{
            fmt::format("SELECT 1 FROM (VALUES {}) v WHERE NOT EXISTS (SELECT FROM {} t WHERE {})",
                        repeatedList(fmt::format("({})", fmt::join(marks, ", ")), piece.size()),
                        destination.table, fmt::join(tests, " AND "))};
        for (const uint32_t row : piece) {
            for (size_t column = 0; column < marks.size(); ++column)
                missing.parameters.push_back(parameterAt(destination, cells, column, row));
        }
        if (!session.execute(missing).empty())
            return false;
        rows = rows.subspan(piece.size());
    }
    return true;
}

/// How many rows the transaction has written to the tables that a trigger may pass the table's rows on to:
/// those that inherit from it, or any for a view.
uint64_t rowsPassedOn(Session& session, const Destination& destination) {
    const Statement count{"WITH RECURSIVE family(id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM "
                          "pg_catalog.pg_inherits "
                          "JOIN family ON inhparent = id) SELECT COALESCE(sum(n_tup_ins + n_tup_upd), 0) "
                          "FROM pg_catalog.pg_stat_xact_user_tables WHERE relid IN (TABLE family) OR EXISTS "
                          "(SELECT FROM pg_catalog.pg_class WHERE oid IN (TABLE family) AND relkind = 'v')",
                          {{Type::Text, destination.table}}};
    return std::stoull(session.execute(count).at(0).at(0));
}

}

void storeExactlyOnPostgres(Session& session, const Destination& destination, const Batch& cells,
                            std::span<const uint32_t> rows, const std::function<void()>& store) {
    for (size_t index = 0; index < destination.columns.size(); ++index) {
        if (const SqlColumn& column = destination.columns[index]; !column.keepsSql.empty())
            refuseAlteredValues(session, column, textsIn(*cells.columns[index], rows));
    }
    if (destination.rules == RowRules::None || !session.changedRows())
        return store();
    const bool mayPassOn = destination.rules == RowRules::MayPassOn;
    const uint64_t passedOnBefore = mayPassOn ? rowsPassedOn(session, destination) : 0;
    const uint64_t before = session.changedRows().value_or(0);
    store();
    const uint64_t stored = session.changedRows().value_or(0) - before;
    if (stored >= rows.size() ||
        (mayPassOn && stored == 0 && rowsPassedOn(session, destination) - passedOnBefore >= rows.size()) ||
        (!destination.keys.empty() && hasAllRows(session, destination, cells, rows)))
        return;
    throw SqlError(SqlError::Kind::BadData, "the server", "a trigger or a rule leaves it out");
}

}
