#include "connections/sqlite/sqlite_source.h"

#include "connections/sql/sql_condition.h"
#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"

#include <numeric>

namespace rowflow {
namespace {

/// The line end closes any comment in the user's SQL.
std::string bracketed(std::string_view sql) {
    return fmt::format("({}\n)", sql.substr(0, sql.find_last_not_of("; \t\r\n") + 1));
}

}

bool SqliteSource::isPlainQuery() const {
    return !request.query.empty() && request.filter.empty() && request.computed.empty();
}

bool SqliteSource::readsAllColumns() const {
    return isPlainQuery() || (request.inStoredOrder && !stored);
}

bool SqliteSource::isComputed(size_t column) const {
    return column + request.computed.size() >= schema.size();
}

std::vector<size_t> SqliteSource::positionsOf(std::vector<size_t> columns) const {
    if (!readsAllColumns())
        std::iota(columns.begin(), columns.end(), 0);
    return columns;
}

std::string SqliteSource::computedList() const {
    std::string list;
    for (const std::string& expression : request.computed)
        list += ", " + bracketed(expression);
    return list;
}

std::string SqliteSource::nameList(const std::vector<size_t>& columns) const {
    const size_t own = schema.size() - request.computed.size();
    std::string list;
    for (const size_t column : columns)
        list += (list.empty() ? "" : ", ") +
                (column < own ? sqlName(schema[column].name) : bracketed(request.computed[column - own]));
    return list;
}

std::string SqliteSource::sourceSql() const {
    return request.query.empty() ? sqlName(request.table) : bracketed(request.query);
}

std::string SqliteSource::selectFrom(const std::string& list) const {
    return fmt::format("SELECT {} FROM {} WHERE {}", list, sourceSql(),
                       request.filter.empty() ? "1" : bracketed(request.filter));
}

std::string SqliteSource::selectList(const std::vector<size_t>& columns) const {
    return readsAllColumns() ? "*" : columns.empty() ? "1" : nameList(columns);
}

std::string SqliteSource::selectSql(const std::vector<size_t>& columns) const {
    return isPlainQuery() ? request.query : selectFrom(selectList(columns));
}

std::string SqliteSource::orderSql() const {
    return stored ? " ORDER BY " + stored->order : "";
}

std::string SqliteSource::narrowedSql(const Predicate& wanted, const std::string& list, bool byRowIds) const {
    const std::string condition = conditionFor(wanted).sql;
    // Inside CASE, the condition cannot tempt SQLite away from the list of row ids.
    return fmt::format(
        "SELECT {} FROM {}{} WHERE {}{}", list, sourceSql(), stored && stored->hasRowId ? " NOT INDEXED" : "",
        byRowIds ? fmt::format("CASE WHEN {} THEN 1 END AND {} IN (SELECT value FROM json_each(?))",
                               condition, stored->order)
                 : condition,
        orderSql());
}

std::string SqliteSource::andKeysSql(const std::vector<size_t>& keyColumns, size_t tuples) const {
    if (keyColumns.size() == 1)
        return fmt::format(" AND {} IN ({})", nameList(keyColumns), repeatedList("?", tuples));
    // SQLite uses an index for a row value against a SELECT, but not against a bare VALUES.
    return fmt::format(" AND ({}) IN (SELECT * FROM (VALUES {}))", nameList(keyColumns),
                       repeatedList("(" + repeatedList("?", keyColumns.size()) + ")", tuples));
}

SqliteCondition SqliteSource::conditionForTest(const Predicate& test) const {
    const Field& field = schema[test.column];
    const auto isNamesake = [&](const Field& other) {
        return equalIgnoringAsciiCase(other.name, field.name);
    };
    if (std::ranges::count_if(schema, isNamesake) > 1)
        return {};
    return sqliteTest(test, field, stored ? &stored->columns.at(test.column) : nullptr);
}

SqliteCondition SqliteSource::conditionFor(const Predicate& predicate) const {
    return renderPredicate<SqliteCondition>(predicate,
                                            [this](const Predicate& test) { return conditionForTest(test); });
}

std::vector<Stored> SqliteSource::storedKeys(const std::vector<size_t>& keyColumns, const Batch& keys) const {
    std::vector<Stored> values;
    std::vector<std::vector<Stored>> forms(keyColumns.size());
    for (size_t row = 0; row < keys.rows; ++row) {
        size_t combinations = 1;
        for (size_t part = 0; part < forms.size(); ++part) {
            forms[part].clear();
            addStoredForms(keys.columns[part]->texts()[row],
                           isNumber(schema[keyColumns[part]].type.type) || isComputed(keyColumns[part]),
                           forms[part]);
            combinations *= forms[part].size();
        }
        for (size_t combination = 0; combination < combinations; ++combination) {
            size_t rest = combination;
            for (const std::vector<Stored>& part : forms) {
                values.push_back(part[rest % part.size()]);
                rest /= part.size();
            }
        }
    }
    return values;
}

}
