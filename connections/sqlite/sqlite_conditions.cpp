// SQLite sorts numbers before text and text before blobs, so `>= ''` finds all text and blobs by an index.

#include "connections/sqlite/sqlite_conditions.h"

#include "connections/sql/sql_condition.h"
#include "connections/sql/sql_text.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QByteArray>
#include <fmt/format.h>

#include <cmath>

namespace rowflow {
namespace {

using TestKind = Predicate::Kind;

/// Past 2^53, a float's shortest spelling is not the whole number that it equals.
constexpr bool isExactAsFloat(int64_t whole) {
    constexpr int64_t limit = int64_t{1} << 53;
    return whole > -limit && whole < limit;
}

std::optional<int64_t> wholeIn(std::string_view text) {
    Decimal exact{};
    return parseDecimal(text, {}, exact) ? exactInt(exact) : std::nullopt;
}

/// The value, if SQLite compares every number that could be in the column with it as Rowflow does.
std::optional<int64_t> exactWhole(std::string_view text, Type comparedAs) {
    const std::optional<int64_t> whole = wholeIn(text);
    return whole && (comparedAs == Type::Int || isExactAsFloat(*whole)) ? whole : std::nullopt;
}

SqliteCondition listTest(const std::string& expression, bool isIn, std::vector<Stored> values) {
    if (values.empty())
        return {isIn ? std::string(noRowsSql) : ""};
    std::string sql =
        fmt::format("{} {}IN ({})", expression, isIn ? "" : "NOT ", repeatedList("?", values.size()));
    return {std::move(sql), std::move(values)};
}

SqliteCondition orElse(SqliteCondition condition, const std::string& other) {
    if (!condition.sql.empty())
        condition.sql = fmt::format("({} OR {})", condition.sql, other);
    return condition;
}

/// Of the cells that are stored as numbers.
SqliteCondition numberTest(const Predicate& test, const std::string& name) {
    if (test.kind == TestKind::In || test.kind == TestKind::NotIn) {
        std::vector<Stored> values;
        for (const std::string& text : test.values) {
            double nearest = 0;
            if (const std::optional<int64_t> whole = exactWhole(text, test.type))
                values.emplace_back(*whole);
            else if (test.kind == TestKind::NotIn)
                continue;
            else if (parseFloat(text, {}, nearest) && std::abs(nearest) < 0x1p53)
                values.emplace_back(nearest);
            else if (test.type == Type::Float)
                return {};
            else
                addStoredForms(text, true, values);
        }
        return listTest(name, test.kind == TestKind::In, std::move(values));
    }
    if (const std::optional<int64_t> whole = exactWhole(test.values.front(), test.type))
        return {fmt::format("{} {} ?", name, comparisonSql(test, false)), {*whole}};
    double bound = 0;
    if (!parseFloat(test.values.front(), {}, bound))
        return {};
    bound = std::nextafter(bound, test.isLowerBound() ? -HUGE_VAL : HUGE_VAL);
    return {fmt::format("{} {} ?", name, comparisonSql(test, true)), {bound}};
}

SqliteCondition spellingTest(const Predicate& test, const std::string& name, Type type,
                             const StoredColumn& stored) {
    if (type != Type::Text && !isNumber(type))
        return {};
    const bool isText = stored.affinity == Affinity::Text;
    std::vector<Stored> values;
    if (test.kind == TestKind::In) {
        for (const std::string& text : test.values) {
            const size_t before = values.size();
            addStoredForms(text, !isText, values);
            // With no affinity, the text '7' is stored beside the number 7.
            if (stored.affinity == Affinity::None && values.size() == before + 1 &&
                std::holds_alternative<int64_t>(values.back()))
                values.emplace_back(std::string_view(text));
        }
        return listTest(name, true, std::move(values));
    }
    if (test.kind == TestKind::NotIn) {
        for (const std::string& text : test.values) {
            const std::optional<int64_t> whole = wholeIn(text);
            if (stored.affinity != Affinity::Numeric)
                values.emplace_back(std::string_view(text));
            else if (type == Type::Int && whole && isExactAsFloat(*whole) && fmt::to_string(*whole) == text)
                values.emplace_back(*whole);
        }
        return listTest(name + " COLLATE BINARY", false, std::move(values));
    }
    if (!isText || !stored.sortsByCodePoint)
        return {};
    const SqliteCondition range{fmt::format("{} COLLATE BINARY {} ?", name, comparisonSql(test, false)),
                                {std::string_view(test.values.front())}};
    return test.isLowerBound() ? range : orElse(range, name + " >= x''");
}

std::string straysSql(const std::string& name, Type type, bool isWhole, const StoredColumn& stored) {
    if (stored.affinity == Affinity::Text)
        return {};
    if (stored.isStrict && (type == Type::Float || (isWhole && isNumber(type))))
        return std::string(noRowsSql);
    switch (type) {
    case Type::Int:
        return fmt::format("typeof({}) NOT IN ('integer', 'null')", name);
    case Type::Decimal:
        return fmt::format("({0} >= 1e37 OR {0} <= -1e37 OR ({0} BETWEEN -1e-50 AND 1e-50 AND {0} <> 0))",
                           name);
    case Type::Float:
        return name + " >= ''";
    case Type::Bool:
        return name + " NOT IN (0, 1)";
    default:
        return {};
    }
}

/// A time is text in any spelling and zone, so only one that starts with an ISO date can be left out.
SqliteCondition sinceTimeTest(const Predicate& test, const std::string& name) {
    const Date dayBefore =
        dateOf(parseTime(test.values.front(), {}).value_or(ParsedTime()).micros - microsPerDay);
    char text[maxSpelledSize];
    return {fmt::format("({0} >= '{1}' OR {0} NOT GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*')", name,
                        std::string_view(text, writeValue(text, dayBefore)))};
}

}

void addStoredForms(std::string_view key, bool numeric, std::vector<Stored>& forms) {
    if (key.starts_with("\\x"))
        forms.emplace_back(
            QByteArray::fromHex(QByteArray::fromRawData(key.data() + 2, std::ssize(key) - 2)).toStdString());
    const std::optional<int64_t> whole = numeric ? wholeIn(key) : std::nullopt;
    if (whole)
        forms.emplace_back(*whole);
    if (whole && isExactAsFloat(*whole))
        return;
    if (double nearest = 0; numeric && parseFloat(key, {}, nearest))
        forms.emplace_back(nearest);
    forms.emplace_back(key);
}

void bindStored(SqliteStatement& statement, size_t parameter, const Stored& value) {
    if (const auto* whole = std::get_if<int64_t>(&value))
        statement.bindInt(parameter, *whole);
    else if (const auto* real = std::get_if<double>(&value))
        statement.bindFloat(parameter, *real);
    else if (const auto* text = std::get_if<std::string_view>(&value))
        statement.bindText(parameter, *text);
    else
        statement.bindBytes(parameter, std::get<std::string>(value));
}

void SqliteCondition::bind(SqliteStatement& statement, size_t first) const {
    for (const Stored& value : parameters)
        bindStored(statement, first++, value);
}

SqliteCondition sqliteTest(const Predicate& test, const Field& field, const StoredColumn* stored) {
    const std::string name = sqlName(field.name);
    const std::string texts = name + " >= ''";
    const Type type = field.type.type;
    // Beside a test that can never hold, SQLite would not search its index for the other.
    const bool holdsNull = !stored || stored->holdsNull;
    if (test.kind == TestKind::Since) {
        if (stored && stored->affinity == Affinity::Text && test.type == Type::Decimal)
            return {};
        SqliteCondition later =
            test.type == Type::Decimal ? numberTest(test, name) : sinceTimeTest(test, name);
        // In a query, the column may compare as text.
        if (!stored && test.type == Type::Decimal)
            later = orElse(later, texts);
        return holdsNull ? orElse(later, name + " IS NULL") : later;
    }
    if (!stored || type == Type::Json)
        return {};
    if (test.kind == TestKind::Null && !holdsNull)
        return {std::string(noRowsSql)};
    if (test.kind == TestKind::Null || test.kind == TestKind::NotNull)
        return {name + (test.kind == TestKind::Null ? " IS NULL" : " IS NOT NULL")};
    if (test.kind == TestKind::Stray)
        return {straysSql(name, test.type, type == Type::Int, *stored)};
    if (test.type == Type::Text)
        return spellingTest(test, name, type, *stored);
    if (stored->affinity == Affinity::Text)
        return {};
    const bool isList = test.kind == TestKind::In || test.kind == TestKind::NotIn;
    if (test.type == Type::Bool && isList && test.values.size() == 1)
        return {name + ((test.values.front() == "true") == (test.kind == TestKind::In) ? " <> 0" : " <> 1")};
    if (!isNumber(test.type))
        return {};
    // Text that spells a number is read as that number.
    const bool missesNoText = stored->isStrict || test.kind == TestKind::NotIn || test.isLowerBound();
    return missesNoText ? numberTest(test, name) : orElse(numberTest(test, name), texts);
}

}
