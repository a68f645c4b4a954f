#include "connections/sql/server_conditions.h"

#include "connections/sql/sent_values.h"
#include "connections/sql/sql_condition.h"
#include "runtime/values/time_text.h"

namespace rowflow {
namespace {

/// The tests on one column.
class ColumnConditions {
public:
    ColumnConditions(const SqlColumn& column, const std::string& name, const Session& session)
        : column_(column), name_(name), session_(session), rules_(session.dialect().conditions) {}

    Statement render(const Predicate& test) const {
        using enum Predicate::Kind;
        if (test.kind == Since)
            return since(test);
        if (!rules_.strays || !comparesAlike())
            return {};
        switch (test.kind) {
        case Null:
            return {name_ + " IS NULL"};
        case NotNull:
            return {name_ + " IS NOT NULL"};
        case Stray:
            return {strays()};
        case In:
            return in(test);
        case NotIn:
            return notIn(test);
        default:
            return range(test);
        }
    }

private:
    /// Over ODBC, types such as MySQL's YEAR show as integers, but the server compares them otherwise.
    bool comparesAlike() const {
        const bool isOddInt = column_.type == Type::Int && !column_.typeName.empty() &&
                              column_.typeName.find("int") == std::string::npos &&
                              !column_.typeName.ends_with("serial");
        return column_.canFetch && !column_.isSingle && !isOddInt && column_.type != Type::Bytes;
    }

    std::optional<std::string> sent(const std::string& value) const {
        return sentKey(value, column_, session_.dialect());
    }

    /// MySQL would round a longer number.
    bool isSentExactly(const std::string& value) const {
        constexpr size_t longest = 30;
        return column_.type != Type::Decimal || value.size() <= longest;
    }

    Statement in(const Predicate& test) const {
        KeyList list{name_, &column_};
        for (const std::string& value : test.values) {
            if (!isSentExactly(value))
                return {};
            if (std::optional<std::string> key = sent(value))
                list.keys.push_back(std::move(*key));
        }
        if (list.keys.empty())
            return {std::string(noRowsSql)};
        Statement statement;
        session_.appendKeyCondition(statement, {std::move(list)});
        return statement;
    }

    /// A row may be left out only if its cell is the very same, so text is compared by its bytes.
    Statement notIn(const Predicate& test) const {
        SqlColumn exact = column_;
        KeyList list{name_, &exact};
        const bool bySpelling = test.type == Type::Text;
        const bool isSpelledPlainly =
            column_.filledDigits == 0 && (!rules_.padsIntegers || column_.typeName.empty());
        if (column_.isString) {
            exact = {.type = rules_.exactTextType, .typeName = "text"};
            list.expression = fmt::format(fmt::runtime(rules_.exactTextSql), name_);
        } else if (column_.type == Type::Int ? bySpelling && !isSpelledPlainly
                                             : column_.type != Type::Bool || bySpelling) {
            return {};
        }
        for (const std::string& value : test.values) {
            const bool isNoSpelling = column_.type == Type::Int ? value.starts_with("-0") ||
                                                                      (value.starts_with('0') && value != "0")
                                                                : column_.isPadded && value.ends_with(' ');
            if (std::optional<std::string> key = isNoSpelling ? std::nullopt : sent(value))
                list.keys.push_back(std::move(*key));
        }
        if (list.keys.empty())
            return {};
        Statement statement{"NOT ("};
        if (rules_.shortensKeys)
            session_.Session::appendKeyCondition(statement, {std::move(list)});
        else
            session_.appendKeyCondition(statement, {std::move(list)});
        statement.sql += ')';
        return statement;
    }

    /// Not for text, which a server orders by its collation.
    Statement range(const Predicate& test) const {
        const std::string& value = test.values.front();
        const std::optional<std::string> bound = sent(value);
        if (!(isNumber(test.type) || isTime(test.type)) || !bound || !isSentExactly(value))
            return {};
        // The server may round the bound to the column's scale.
        return {fmt::format("{} {} ?", name_, comparisonSql(test, column_.type != Type::Int)),
                {{column_.type, bound}}};
    }

    /// The values that Rowflow's types lack.
    std::string strays() const {
        if (column_.type == Type::Decimal && !column_.hasFewDigits)
            return fmt::format("({0} >= 1e37 OR {0} <= -1e37 OR CHAR_LENGTH(CAST({0} AS {1})) > {2})", name_,
                               rules_.textCast, Decimal::maxDigits);
        const std::string condition = rules_.strays(column_, name_);
        return condition.empty() ? std::string(noRowsSql) : condition;
    }

    Statement since(const Predicate& test) const {
        Statement later;
        if (isTime(column_.type) && !rules_.earliestInstant.empty()) {
            // An ODBC driver may show a time otherwise than its server has it, though not by a day.
            const int64_t micros = parseTime(test.values.front(), {}).value_or(ParsedTime()).micros -
                                   (column_.canFetch ? 0 : microsPerDay);
            const std::string bound = sentTime(micros, column_.type, session_.dialect());
            // Before all others come -infinity and MySQL's zero date.
            later = {fmt::format("{0} >= ? OR {0} < '{1}'", name_,
                                 column_.type == Type::Instant ? rules_.earliestInstant : "0001-01-01"),
                     {{column_.type, column_.type == Type::Date ? bound.substr(0, bound.find(' ')) : bound}}};
        } else if (isNumber(column_.type) && comparesAlike()) {
            later = range(test);
        }
        if (!later.sql.empty())
            later.sql = fmt::format("({} OR {} IS NULL)", later.sql, name_);
        return later;
    }

    const SqlColumn& column_;
    const std::string& name_;
    const Session& session_;
    const ConditionRules& rules_;
};

}

Statement serverCondition(const Predicate& wanted, const std::vector<SqlColumn>& columns,
                          const std::vector<std::string>& expressions, const Session& session) {
    const auto renderTest = [&](const Predicate& test) {
        return ColumnConditions(columns[test.column], expressions[test.column], session).render(test);
    };
    return renderPredicate<Statement>(
        withinLimits(renderablePart(wanted, renderTest), session.dialect().mostParameters), renderTest);
}

}
