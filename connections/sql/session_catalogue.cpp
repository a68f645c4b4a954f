// How a Session reads the catalogue by the rules of its dialect.

#include "connections/sql/session.h"

#include <charconv>
#include <utility>

namespace rowflow {

std::optional<uint64_t> leadingNumber(std::string_view text) {
    uint64_t number = 0;
    const bool isRead = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
    return isRead ? std::optional(number) : std::nullopt;
}

std::vector<SqlColumn> Session::describeTable(const TableName& table) {
    return describe({"SELECT * FROM " + quoted(table)});
}

void Session::addLimits(const TableName& table, std::vector<SqlColumn>& columns) {
    if (dialect_.catalogue.addLimits)
        dialect_.catalogue.addLimits(*this, table, columns);
}

Account Session::login() {
    const std::vector<std::string> row = execute({dialect_.catalogue.loginSql}).at(0);
    return {row[0], row[1], row[2]};
}

std::vector<TableName> Session::tables() {
    std::vector<TableName> tables;
    for (const std::vector<std::string>& row : execute({dialect_.catalogue.tablesSql}))
        tables.push_back({row[0], row[1], row[2] == "1"});
    return tables;
}

std::vector<Index> Session::indexes(const TableName& table) {
    return indexesFrom(execute(about(table, dialect_.catalogue.indexesSql)));
}

std::vector<Index> Session::indexesFrom(const TextRows& parts) {
    std::vector<Index> indexes;
    std::string last;
    for (const std::vector<std::string>& row : parts) {
        if (std::exchange(last, row[0]) != row[0])
            indexes.push_back({{}, row[1] == "1"});
        indexes.back().columns.push_back(row[2]);
    }
    return indexes;
}

std::optional<uint64_t> Session::estimateRows(const Statement& query, const TableName* table) {
    return dialect_.catalogue.estimateRows ? dialect_.catalogue.estimateRows(*this, query, table)
                                           : std::nullopt;
}

std::optional<StoredOrder> Session::storedOrder(const TableName& table) {
    return dialect_.catalogue.storedOrder ? dialect_.catalogue.storedOrder(*this, table) : std::nullopt;
}

RowRules Session::rowRules(const TableName& table) {
    return dialect_.catalogue.rowRules ? dialect_.catalogue.rowRules(*this, table) : RowRules::None;
}

bool Session::checkWritable(const TableName& table) {
    return dialect_.catalogue.checkWritable && dialect_.catalogue.checkWritable(*this, table);
}

std::optional<SessionId> Session::id() {
    if (dialect_.catalogue.idSql.empty())
        return std::nullopt;
    const std::vector<std::string> row = execute({dialect_.catalogue.idSql}).at(0);
    return SessionId{row[0], row[1], row[2]};
}

std::vector<std::string> Session::blockersOf(const SessionId& waiting) {
    std::vector<std::string> numbers;
    for (const std::vector<std::string>& row :
         execute({dialect_.catalogue.blockersSql(*this), {{Type::Int, waiting.number}}}))
        numbers.push_back(row[0]);
    return numbers;
}

std::vector<ForeignKey> Session::foreignKeysTo(const TableName& table) {
    std::vector<ForeignKey> keys;
    std::string last;
    for (const std::vector<std::string>& row : execute(about(table, dialect_.catalogue.foreignKeysSql))) {
        const TableName child{row[1], row[2]};
        if (std::exchange(last, row[0]) != row[0] || keys.empty() || keys.back().table != child)
            keys.push_back({child});
        ForeignKey& key = keys.back();
        if (row[0].empty()) {
            key.action = "inheritance";
            continue;
        }
        key.columns.push_back(row[3]);
        key.referenced.push_back(row[4]);
        if (row[5] == "CASCADE" || row[5].starts_with("SET"))
            key.action = "ON DELETE " + row[5];
    }
    return keys;
}

}
