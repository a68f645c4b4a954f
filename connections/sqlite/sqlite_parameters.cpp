#include "connections/sqlite/sqlite_parameters.h"

#include "connections/sql/compared_marks.h"
#include "connections/sql/sql_text.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/values/number_text.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

std::optional<Json> numberIn(const Json& value) {
    Decimal number{};
    if (!value.isString() || !parseDecimal(value.text(), {}, number))
        return std::nullopt;
    char text[maxSpelledSize];
    return Json::number({text, writeValue(text, number)});
}

/// A SQL function that notes the storage class of its argument, and ends the statement unless that is NULL.
void noteClass(sqlite3_context* context, int, sqlite3_value** arguments) {
    int& storageClass = *static_cast<int*>(sqlite3_user_data(context));
    storageClass = sqlite3_value_type(arguments[0]);
    if (storageClass != SQLITE_NULL)
        sqlite3_result_error(context, "", 0);
}

/// An expression has no type until it has a value, so the statement runs as far as the operand's first.
/// SQLITE_NULL if it has none.
int storageClassOf(SqliteDatabase& database, const ComparedMarks& marks, const ComparedMark& mark,
                   const std::vector<Json>& values) {
    int storageClass = SQLITE_NULL;
    const auto define = [&](auto function) {
        sqlite3_create_function(database.handle(), "rowflow_class", 1, SQLITE_UTF8, &storageClass, function,
                                nullptr, nullptr);
    };
    define(noteClass);
    std::string sql = marks.sql();
    sql.replace(mark.mark.data() - marks.sql().data(), mark.mark.size(),
                fmt::format("coalesce(rowflow_class({}), {})", mark.operand, mark.mark));
    try {
        SqliteStatement probe(database, sql);
        bindParameters(probe, values);
        while (sqlite3_step(probe.handle()) == SQLITE_ROW) {
        }
    } catch (const FlowError&) {
        // The operand is no single value, as in (a, b) = (?, ?).
    }
    define(nullptr);
    return storageClass;
}

/// The parameters that are by themselves a column of a subquery.
std::vector<size_t> selectedParameters(std::string_view sql, const Dialect& dialect) {
    const std::vector<std::string_view> tokens = tokensOf(sql, dialect);
    const auto isAt = [&](size_t index, std::string_view word) {
        return index < tokens.size() && equalIgnoringAsciiCase(tokens[index], word);
    };
    std::vector<size_t> selected;
    // For each open bracket, whether it holds a list of columns.
    std::vector<bool> isList;
    for (size_t index = 0, parameter = 0; index < tokens.size(); ++index) {
        if (isAt(index, "("))
            isList.push_back(isAt(index + 1, "select") || isAt(index - 1, "values"));
        else if (isAt(index, ")") && !isList.empty())
            isList.pop_back();
        if (!isAt(index, "?"))
            continue;
        if (!isList.empty() && isList.back() &&
            (isAt(index - 1, "select") || isAt(index - 1, ",") || isAt(index - 1, "(")))
            selected.push_back(parameter);
        ++parameter;
    }
    return selected;
}

size_t hashOfResult(SqliteDatabase& database, std::string_view sql, const std::vector<Json>& values) {
    SqliteStatement query(database, sql);
    size_t hash = 0;
    for (bindParameters(query, values); query.step();) {
        for (int column = 0; column < sqlite3_column_count(query.handle()); ++column)
            hash = hash * 31 + std::hash<std::string_view>()(query.bytesAt(column));
    }
    return hash;
}

/// What such a column meets further out is not known, so the query is run both ways.
void refuseUndecidedParameters(SqliteDatabase& database, std::string_view sql, const Dialect& dialect,
                               const std::vector<Json>& values) {
    for (const size_t parameter : selectedParameters(sql, dialect)) {
        const std::optional<Json> number = numberIn(values.at(parameter));
        if (!number || number->text() != values[parameter].text())
            continue;
        std::vector<Json> asNumber = values;
        asNumber[parameter] = *number;
        if (hashOfResult(database, sql, values) != hashOfResult(database, sql, asNumber))
            throw FlowError(
                "its rows depend on whether parameter {}, {}, is a number or a text. Write its mark "
                "as CAST(? AS NUMERIC) or CAST(? AS TEXT).",
                parameter + 1, number->text());
    }
}

}

void bindParameters(SqliteStatement& statement, const std::vector<Json>& values) {
    for (size_t parameter = 0; parameter < values.size(); ++parameter) {
        const Json& value = values[parameter];
        if (value.isNull())
            statement.bindNull(parameter);
        else if (value.isString())
            statement.bindText(parameter, value.text());
        else if (!value.isNumber())
            statement.bindInt(parameter, value.isTrue() ? 1 : 0);
        else if (fmt::to_string(value.toInt()) == value.text())
            statement.bindInt(parameter, value.toInt());
        else
            statement.bindFloat(parameter, value.toDouble());
    }
}

bool hasNumberAsText(const std::vector<Json>& values) {
    return std::ranges::any_of(values, [](const Json& value) { return numberIn(value).has_value(); });
}

std::vector<Json> typedParameters(SqliteDatabase& database, std::string_view sql, std::vector<Json> values) {
    const Dialect dialect{.syntax = {.hasBacktickNames = true}};
    const ComparedMarks marks(sql, dialect);
    std::vector<ComparedMark> open = marks.all();
    // No row may get as far as one comparison until another is right.
    for (bool hasChanged = true; hasChanged;) {
        hasChanged = false;
        std::erase_if(open, [&](const ComparedMark& mark) {
            const std::optional<Json> number = numberIn(values.at(mark.parameter));
            if (!number)
                return true;
            const int found = storageClassOf(database, marks, mark, values);
            if (found == SQLITE_INTEGER || found == SQLITE_FLOAT) {
                values[mark.parameter] = *number;
                hasChanged = true;
            }
            return found != SQLITE_NULL;
        });
    }
    refuseUndecidedParameters(database, sql, dialect, values);
    return values;
}

}
