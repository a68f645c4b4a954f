// How an OdbcSession stores rows.

#include "connections/odbc/module/odbc_session.h"
#include "connections/odbc/module/plain_numbers.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QScopeGuard>
#include <QStringList>

#include <set>

namespace rowflow {
namespace {

using Product = OdbcProduct::Name;

/// Each value takes the room of its column's longest, so long ones make an array shorter.
size_t rowsOfOneArray(const Batch& cells, std::span<const uint32_t> rows) {
    constexpr size_t mostBytes = 2 << 20;
    std::vector<size_t> longest(cells.columns.size());
    for (size_t count = 0; count < rows.size(); ++count) {
        size_t width = 0;
        for (size_t column = 0; column < longest.size(); ++column) {
            longest[column] = std::max(longest[column], cells.columns[column]->texts()[rows[count]].size());
            width += longest[column] + 1;
        }
        if (count > 0 && width * (count + 1) > mostBytes)
            return count;
    }
    return rows.size();
}

/// SQL Server's older types round a time to 1/300 of a second, or to a minute.
bool isRoundedBy(std::string_view typeName, std::string_view time) {
    constexpr size_t seconds = 17;
    constexpr size_t milliseconds = 22;
    if (typeName == "smalldatetime")
        return time.size() > seconds && time.substr(seconds) != "00";
    return typeName == "datetime" && time.size() > milliseconds && time[milliseconds] != '0' &&
           time[milliseconds] != '3' && time[milliseconds] != '7';
}

bool isNarrowText(const SqlColumn& column) {
    const std::string& name = column.typeName;
    return column.isString && !name.starts_with('n') &&
           (name.find("char") != std::string::npos || name == "text" || name == "clob");
}

}

void OdbcSession::lockForReplace(const TableName& table) {
    Session::lockForReplace(table);
    if (product_.lockSql.empty())
        return;
    try {
        execute({fmt::format(fmt::runtime(product_.lockSql), quoted(table))});
    } catch (const SqlError& error) {
        // Not every view can be locked.
        if (error.kind != SqlError::Kind::BadStatement)
            throw;
    }
}

void OdbcSession::insert(const Destination& destination, const Batch& cells, std::span<const uint32_t> rows) {
    if (!reliesOnDriver())
        return Session::insert(destination, cells, rows);
    const PlainNumbers plainNumbers;
    const std::string sql = insertSql(destination, 1);
    while (!rows.empty()) {
        prepare(sql);
        rows = rows.subspan(
            insertArray(destination, cells, rows.first(takesArrays_ ? rowsOfOneArray(cells, rows) : 1)));
        preparedSql_ = sql;
    }
}

size_t OdbcSession::insertArray(const Destination& destination, const Batch& cells,
                                std::span<const uint32_t> rows) {
    SQLHSTMT statement = statement_.get();
    std::vector<SQLUSMALLINT> outcomes(rows.size(), SQL_PARAM_SUCCESS);
    const auto endArrays = qScopeGuard([statement] {
        SQLSetStmtAttrW(statement, SQL_ATTR_PARAMSET_SIZE, asPointer(1), 0);
        SQLSetStmtAttrW(statement, SQL_ATTR_PARAM_STATUS_PTR, nullptr, 0);
    });
    takesArrays_ =
        takesArrays_ &&
        SQLSetStmtAttrW(statement, SQL_ATTR_PARAM_STATUS_PTR, outcomes.data(), 0) == SQL_SUCCESS &&
        SQLSetStmtAttrW(statement, SQL_ATTR_PARAMSET_SIZE, asPointer(rows.size()), 0) == SQL_SUCCESS;
    if (!takesArrays_) {
        SQLSetStmtAttrW(statement, SQL_ATTR_PARAMSET_SIZE, asPointer(1), 0);
        rows = rows.first(1);
    }
    parameters_.clear();
    std::vector<ParameterArray::Value> values(rows.size());
    for (size_t column = 0; column < destination.columns.size(); ++column) {
        const Column& texts = *cells.columns[column];
        for (size_t index = 0; index < rows.size(); ++index)
            values[index] = texts.isNull(rows[index]) ? ParameterArray::Value() : texts.texts()[rows[index]];
        parameters_.emplace_back(destination.columns[column].type, values, product_, hasBigint_);
    }
    bindParameters();
    const SQLRETURN status = SQLExecute(statement);
    // A driver may call an array a success of which only some rows were stored.
    const bool hasFailedRow = std::ranges::count(outcomes, SQL_PARAM_ERROR) > 0;
    checkResult(hasFailedRow ? SQLRETURN{SQL_ERROR} : status);
    readOtherResults();
    endStatement();
    if (std::ranges::count(outcomes, SQL_PARAM_ERROR) > 0)
        throw SqlError(SqlError::Kind::BadData, title_, "a row was refused, and the driver gives no reason");
    return rows.size();
}

void OdbcSession::checkCells(const Destination& destination, const Batch& cells, RowErrors& errors) {
    if (product_.narrowingSql.empty())
        return;
    for (size_t index = 0; index < destination.columns.size(); ++index) {
        const SqlColumn& column = destination.columns[index];
        const Column& texts = *cells.columns[index];
        const auto refuse = [&](const auto& isAltered, std::string_view problem) {
            for (size_t row = 0; row < cells.rows; ++row) {
                if (!texts.isNull(row) && isAltered(texts.texts()[row]))
                    errors.add(row, fmt::format("{} in column {} {}.", inQuotes(texts.texts()[row]),
                                                inQuotes(column.name), problem));
            }
        };
        const std::string collation = column.isString ? collationOf(destination.table, column.name) : "";
        if (isNarrowText(column)) {
            const HeldCharacters& held = heldCharacters(collation, texts);
            refuse(
                [&](std::string_view text) {
                    return !isAllAscii(text) && !std::ranges::all_of(QString::fromUtf8(text).toStdU32String(),
                                                                     [&](char32_t c) { return held.at(c); });
                },
                "has a character that the table cannot store. Make that column NVARCHAR");
        }
        if (product_.name == Product::SqlServer && column.type == Type::Timestamp)
            refuse([&](std::string_view time) { return isRoundedBy(column.typeName, time); },
                   "is finer than the table's column keeps. Round it, or make that column datetime2");
        if (collation.find("_BIN") != std::string::npos && !column.isPadded &&
            std::ranges::count(destination.keys, index) > 0)
            refuse([](std::string_view key) { return key.ends_with(' '); },
                   "ends in a space, so SQL Server takes it for the key without. TRIM it");
    }
}

std::string OdbcSession::collationOf(const std::string& quotedTable, const std::string& column) {
    if (product_.name != Product::SqlServer)
        return {};
    const auto [table, isNew] = collations_.try_emplace(quotedTable);
    if (isNew) {
        const Statement query{"SELECT name, collation_name FROM sys.columns WHERE object_id = OBJECT_ID(?)",
                              {{Type::Text, quotedTable}}};
        for (const std::vector<std::string>& row : tryToExecute(query).value_or(TextRows()))
            table->second[row[0]] = row[1];
    }
    return table->second[column];
}

/// The server is asked, since it puts a similar letter or a question mark for a character without a word.
const OdbcSession::HeldCharacters& OdbcSession::heldCharacters(const std::string& collation,
                                                               const Column& texts) {
    HeldCharacters& held = heldCharacters_[collation];
    std::set<char32_t> unknown;
    for (const std::string_view text : std::span(texts.texts(), texts.size())) {
        for (const char32_t c : isAllAscii(text) ? U"" : QString::fromUtf8(text).toStdU32String()) {
            if (c < 0x80)
                held[c] = true;
            else if (!held.contains(c))
                unknown.insert(c);
        }
    }
    const std::string sql =
        fmt::format(fmt::runtime(product_.narrowingSql), collation.empty() ? "" : " COLLATE " + collation);
    constexpr qsizetype mostAtOnce = 300;
    while (!unknown.empty()) {
        QStringList sent;
        while (!unknown.empty() && sent.size() < mostAtOnce)
            sent += QString::fromStdU32String({unknown.extract(unknown.begin()).value()});
        const QStringList back =
            QString::fromStdString(
                execute({sql, {{Type::Text, ',' + sent.join(',').toStdString()}}}).at(0).at(0))
                .split(',');
        for (qsizetype index = 0; index < sent.size(); ++index)
            held[sent[index].toStdU32String().front()] = back.value(index + 1) == sent[index];
    }
    return held;
}

}
