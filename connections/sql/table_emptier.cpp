#include "connections/sql/table_emptier.h"

#include "connections/sql/table_names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr std::string_view advice = "Use \"upsert\", or replace both tables in one run over one connection.";

std::string shownBeside(const TableName& other, const TableName& table) {
    const bool isNear = other.schema == table.schema || other.schema.empty();
    return inQuotes(isNear ? other.name : other.schema + '.' + other.name);
}

void refuseDependentRows(Session& session, const TableName& table, const ForeignKey& key) {
    const Dialect& dialect = session.dialect();
    std::string sql = fmt::format("SELECT 1 FROM {} c", session.quoted(key.table));
    for (size_t part = 0; part < key.columns.size(); ++part) {
        sql += part == 0 ? fmt::format(" JOIN {} p ON", session.quoted(table)) : " AND";
        sql += fmt::format(" c.{} = p.{}", dialect.quoted(key.columns[part]),
                           dialect.quoted(key.referenced[part]));
    }
    if (dialect.writing.firstRowClause.empty())
        sql = fmt::format("SELECT 1{} WHERE EXISTS ({})", dialect.fromNoTable, sql);
    else
        sql += dialect.writing.firstRowClause;
    try {
        if (session.execute({sql}).empty())
            return;
    } catch (const SqlError& error) {
        if (error.kind != SqlError::Kind::BadStatement)
            throw;
        throw RunError(
            "replacing table {} could change table {}, which refers to it and cannot be read ({}). {}",
            inQuotes(table.name), shownBeside(key.table, table), error.reason, advice);
    }
    if (!key.action.empty())
        throw wouldChange(table, key.table, key.action);
    throw RunError("table {} cannot be replaced while rows of table {} refer to it. {}", inQuotes(table.name),
                   shownBeside(key.table, table), advice);
}

}

RunError wouldChange(const TableName& table, const TableName& other, std::string_view how) {
    return RunError("replacing table {} would change table {} through {}. {}", inQuotes(table.name),
                    shownBeside(other, table), how, advice);
}

void deleteRows(Session& session, const TableName& table, const char* limit) {
    try {
        session.execute({"DELETE FROM " + session.quoted(table) + limit});
    } catch (const SqlError& error) {
        if (error.kind != SqlError::Kind::BadData)
            throw;
        throw RunError("table {} does not let its old rows go: {}. {}", inQuotes(table.name), error.reason,
                       advice);
    }
}

void TableEmptier::empty(Session& session, const Catalogue& catalogue, const TableName& table) {
    if (findTable(emptied_, table))
        return;
    emptied_.push_back(table);
    underWay_.push_back(table);
    const WriteRules& rules = session.dialect().writing;
    session.lockForReplace(table);
    std::vector<ForeignKey> keys;
    catalogue([&](Session& reader) { keys = reader.foreignKeysTo(table); });
    for (const ForeignKey& key : keys) {
        if (const TableName* child = findTable(replaced_, key.table))
            empty(session, catalogue, *child);
    }
    const bool isCircular = std::erase_if(keys, [&](const ForeignKey& key) {
                                return findTable(underWay_, key.table) != nullptr;
                            }) > 0;
    // No row may come to refer to the table between the check and the DELETE.
    if (!rules.lockRowsSql.empty() && !keys.empty())
        session.execute({fmt::format(fmt::runtime(rules.lockRowsSql), session.quoted(table))});
    for (const ForeignKey& key : keys) {
        // A key that may be deferred until the new rows are there is for the server to judge.
        if (!key.action.empty() || rules.checksKeysAtOnce)
            refuseDependentRows(session, table, key);
    }
    if (rules.deleteOldRows)
        rules.deleteOldRows(session, {table, catalogue, underWay_, isCircular});
    else
        deleteRows(session, table);
    underWay_.pop_back();
}

}
