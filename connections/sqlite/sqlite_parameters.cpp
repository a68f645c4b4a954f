#include "connections/sqlite/sqlite_parameters.h"

#include "connections/sql/compared_marks.h"
#include "runtime/diagnostics/errors.h"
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

std::vector<Json> typedParameters(SqliteDatabase& database, std::string_view sql, std::vector<Json> values) {
    const ComparedMarks marks(sql, {.syntax = {.hasBacktickNames = true}});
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
    return values;
}

}
