// How an OdbcSession finds who it is, which table a name stands for, and what refers to that table.

#include "connections/odbc/module/odbc_session.h"
#include "runtime/text/ascii.h"

#include <set>

namespace rowflow {

void OdbcSession::findDefaultSchema() {
    SQLUINTEGER schemaUsage = 0;
    SQLGetInfoW(connection_.get(), SQL_SCHEMA_USAGE, &schemaUsage, sizeof schemaUsage, nullptr);
    if (schemaUsage == 0 && product_.name == OdbcProduct::Name::Other)
        return;
    for (const std::string& sql : product_.schemaQueries) {
        if (const std::optional<TextRows> rows = tryToExecute({sql}); rows && !rows->empty())
            return void(defaultSchema_ = rows->front().front());
    }
}

Account OdbcSession::login() {
    Account account = reliesOnDriver()
                          ? Account{textInfo(SQL_USER_NAME), textInfo(SQL_DATABASE_NAME), defaultSchema_}
                          : Session::login();
    account.user = account.user.empty() ? address_.user() : account.user;
    account.schema = account.schema.empty() ? address_.schema() : account.schema;
    account.database += address_.restOfPlace();
    account.variables = address_.variables();
    return account;
}

std::vector<TableName> OdbcSession::tables() {
    if (!reliesOnDriver())
        return Session::tables();
    SQLWCHAR current[256] = {};
    SQLGetConnectAttrW(connection_.get(), SQL_ATTR_CURRENT_CATALOG, current, sizeof current, nullptr);
    startReading(
        SQLTablesW(statement_.get(), nullptr, 0, nullptr, 0, nullptr, 0, wide("TABLE,VIEW"), SQL_NTS));
    enum : uint8_t { Catalog, Schema, Name };
    TextRows rows = readAll();
    // Some drivers list the tables of other databases too.
    const auto isHere = [catalog = narrow(current)](const auto& row) { return row[Catalog] == catalog; };
    if (std::ranges::any_of(rows, isHere))
        std::erase_if(rows, std::not_fn(isHere));
    std::vector<TableName> tables;
    tables.reserve(rows.size());
    for (const std::vector<std::string>& row : rows)
        tables.push_back({row[Schema], row[Name], row[Schema].empty() || row[Schema] == defaultSchema_});
    return tables;
}

std::vector<TableName> OdbcSession::tablesToFind(const std::string& name) {
    std::vector<TableName> all = tables();
    if (!reliesOnDriver() || name.empty())
        return all;
    std::set<std::string> spellings;
    for (const TableName& table : all) {
        if (!equalIgnoringAsciiCase(table.name, name))
            continue;
        if (table.isVisible)
            return all;
        spellings.insert(table.name);
    }
    // A synonym is in no list of tables.
    if (product_.name == OdbcProduct::Name::SqlServer && spellings.empty())
        spellings.insert(name);
    else if (product_.name == OdbcProduct::Name::Oracle || product_.name == OdbcProduct::Name::Db2)
        spellings.insert(QString::fromStdString(name).toUpper().toStdString());
    // It stays bare, so that the server goes on choosing the schema.
    for (const std::string& spelling : spellings) {
        if (resolves(spelling))
            all.push_back({{}, spelling});
    }
    return all;
}

bool OdbcSession::resolves(const std::string& bareName) {
    // On some servers any error ends the transaction. Those tell their default schema, so that no table
    // which only this transaction can see is in question.
    if (access_ == Access::Write && product_.name == OdbcProduct::Name::Other && !defaultSchema_.empty())
        return OdbcSession(address_, title_, Access::Read).resolves(bareName);
    return tryToExecute({fmt::format("SELECT 1 FROM {} WHERE 1 = 0", dialect_.quoted(bareName))}).has_value();
}

std::vector<ForeignKey> OdbcSession::foreignKeysTo(const TableName& table) {
    if (!reliesOnDriver())
        return Session::foreignKeysTo(table);
    if (!driverHas(SQL_API_SQLFOREIGNKEYS))
        return {};
    enum : uint8_t { Referenced = 3, Schema = 5, Table, Column, Position, Rule = 10, Name };
    std::vector<ForeignKey> keys;
    std::map<std::pair<TableName, std::string>, size_t> positions;
    for (const std::string& schema : schemasOf(table)) {
        const QString wideSchema = QString::fromStdString(schema);
        const SQLRETURN status =
            SQLForeignKeysW(statement_.get(), nullptr, 0, schema.empty() ? nullptr : wide(wideSchema),
                            schema.empty() ? 0 : SQL_NTS, wide(QString::fromStdString(table.name)), SQL_NTS,
                            nullptr, 0, nullptr, 0, nullptr, 0);
        if (status == SQL_ERROR && diagnosisOf(SQL_HANDLE_STMT, statement_.get()).state == "HYC00")
            return {};
        startReading(status);
        // The parts of two keys of one table may come mixed.
        for (const std::vector<std::string>& row : readAll()) {
            const TableName child{row[Schema], row[Table]};
            const auto [position, isNew] = positions.try_emplace({child, row[Name]}, keys.size());
            if (isNew || (row[Name].empty() && row[Position] == "1")) {
                position->second = keys.size();
                keys.push_back({child});
            }
            ForeignKey& key = keys[position->second];
            key.columns.push_back(row[Column]);
            key.referenced.push_back(row[Referenced]);
            const int rule = row[Rule].empty() ? -1 : std::stoi(row[Rule]);
            key.action = rule == SQL_CASCADE       ? "ON DELETE CASCADE"
                         : rule == SQL_SET_NULL    ? "ON DELETE SET NULL"
                         : rule == SQL_SET_DEFAULT ? "ON DELETE SET DEFAULT"
                         : rule < 0                ? "a foreign key"
                                                   : "";
        }
    }
    return keys;
}

std::vector<std::string> OdbcSession::schemasOf(const TableName& table) {
    std::vector<std::string> schemas;
    for (const TableName& other : table.schema.empty() ? tables() : std::vector<TableName>()) {
        if (other.name == table.name)
            schemas.push_back(other.schema);
    }
    return schemas.empty() ? std::vector{table.schema} : schemas;
}

}
