#include "connections/sql/server_target.h"

#include "connections/sql/write_checks.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

std::vector<size_t> stampedColumns(Session& session, const TableName& table, const Destination& destination) {
    std::vector<size_t> positions;
    const std::string& sql = session.dialect().catalogue.stampedColumnsSql;
    if (sql.empty())
        return positions;
    for (const std::vector<std::string>& row : session.execute(about(table, sql))) {
        const auto column = std::ranges::find(destination.columns, row[0], &SqlColumn::name);
        if (column != destination.columns.end())
            positions.push_back(column - destination.columns.begin());
    }
    return positions;
}

std::string keyList(const Destination& destination, const Dialect& dialect) {
    std::vector<std::string> names;
    for (const size_t key : destination.keys)
        names.push_back(dialect.quoted(destination.columns[key].name));
    return fmt::to_string(fmt::join(names, ", "));
}

/// For rows that have no keys, on a server whose INSERT gives nothing back.
void findWayBack(Session& session, const TableName& table, ServerTarget& target) {
    const std::vector<SqlColumn>& written = target.destination.columns;
    const auto positionOf = [&](const std::string& name) -> size_t {
        return std::ranges::find(written, name, &SqlColumn::name) - written.begin();
    };
    const Session::TextRows numbered =
        session.execute(about(table, session.dialect().catalogue.numberedColumnSql));
    if (!numbered.empty() && positionOf(numbered[0][0]) == written.size()) {
        target.numberedColumn = numbered[0][0];
        return;
    }
    for (const Index& index : session.indexes(table)) {
        target.returnKeys.clear();
        std::ranges::transform(index.columns, std::back_inserter(target.returnKeys), positionOf);
        if (index.isUnique && std::ranges::count(target.returnKeys, written.size()) == 0)
            return;
    }
    throw SettingError("returning", "this server cannot tell which rows are the new ones. Give the table an "
                                    "AUTO_INCREMENT column, or write all columns of one of its unique keys.");
}

}

ServerTarget inspectTarget(Session& session, const TableName& table, const WriteRequest& request) {
    const Dialect& dialect = session.dialect();
    if ((request.merges() || !request.returning.empty()) && !dialect.staging)
        throw SettingError(request.merges() ? "mode" : "returning",
                           "over ODBC this needs PostgreSQL or MySQL. Append the rows to a "
                           "table of their own, and go on from there with Run SQL.");
    Destination destination{session.quoted(table), {}, request.keys, session.checkWritable(table)};
    const std::vector<SqlColumn> all = session.describeTable(table);
    Schema schema;
    for (const SqlColumn& column : all)
        schema.push_back({column.name});
    for (const size_t position : targetPositions(request, schema))
        destination.columns.push_back(all[position]);
    session.addLimits(table, destination.columns);
    destination.rules = session.rowRules(table);
    ServerTarget target{.destination = destination,
                        .isPartial = destination.columns.size() < all.size(),
                        .stampedColumns = stampedColumns(session, table, destination),
                        .returnKeys = request.keys};
    for (const size_t position : returnedPositions(request, schema))
        target.returned.push_back(all[position]);
    if (request.mode == WriteMode::History)
        target.validTo = all[validToIn(request, schema)];
    for (const SqlColumn& column : all) {
        if (column.name != target.validTo.name &&
            std::ranges::count(destination.columns, column.name, &SqlColumn::name) == 0)
            target.otherColumns.push_back(column.name);
    }
    if (request.mode == WriteMode::Sync && !destination.isPlain && destination.rules == RowRules::MayPassOn)
        throw SettingError("table", "\"sync\" cannot tell what deleting through a view would take with it. "
                                    "Name the table behind it.");
    if (request.mode == WriteMode::Sync)
        target.foreignKeys = session.foreignKeysTo(table);
    if (request.keys.empty() && !target.returned.empty() && !dialect.catalogue.numberedColumnSql.empty())
        findWayBack(session, table, target);
    if (request.keys.empty())
        return target;

    std::vector<std::string> keys;
    for (const size_t key : request.keys)
        keys.push_back(destination.columns[key].name);
    bool hasOtherIndex = false;
    for (const Index& index : session.indexes(table))
        (std::ranges::is_permutation(index.columns, keys) ? target.hasUniqueKeys : hasOtherIndex) |=
            index.isUnique;
    if (!target.hasUniqueKeys && request.mode == WriteMode::Upsert)
        throw noUniqueIndex(request, dialect.quoted(table.name + "_keys"), destination.table,
                            keyList(destination, dialect));
    target.upsertsOneByOne =
        !dialect.writing.upsertClause || (dialect.writing.upsertsOnAnyIndex && hasOtherIndex);
    return target;
}

std::string definitionOf(const WriteRequest& request, const Dialect& dialect) {
    const auto checkName = [&](const std::string& name) {
        if (dialect.longestName && name.size() > *dialect.longestName)
            throw FlowError("the name {} is longer than {} bytes. Shorten it.", inQuotes(name),
                            *dialect.longestName);
    };
    checkName(request.table);
    std::vector<std::string> parts;
    Destination destination{.keys = request.keys};
    for (const auto& [name, columnType] : columnsOfNewTable(request)) {
        checkName(name);
        const Type type = columnType.needsTextColumn() ? Type::Text : columnType.type;
        const bool isKey = std::ranges::count(request.keys, parts.size()) > 0;
        const std::string& declaration = !isKey || !isStoredAsView(type)
                                             ? dialect.declarations.at(static_cast<size_t>(type))
                                         : type == Type::Bytes ? dialect.keyBytesDeclaration
                                                               : dialect.keyTextDeclaration;
        if (declaration.empty())
            throw FlowError("the database has no type for the {} column {}. Create the table first.",
                            typeName(type), inQuotes(name));
        parts.push_back(
            fmt::format("{} {}{}", dialect.quoted(name), declaration, isKey ? dialect.keyConstraint : ""));
        destination.columns.push_back({name});
    }
    if (needsUniqueKeys(request))
        parts.push_back(fmt::format("UNIQUE ({})", keyList(destination, dialect)));
    return fmt::format("({}){}", fmt::join(parts, ", "), dialect.tableOptions);
}
}
