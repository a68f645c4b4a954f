#include "connections/sql/sql_condition.h"

#include <fmt/format.h>

namespace rowflow {

std::string_view comparisonSql(const Predicate& test, bool orEqual) {
    const bool isStrict =
        !orEqual && (test.kind == Predicate::Kind::Below || test.kind == Predicate::Kind::Above);
    if (test.isLowerBound())
        return isStrict ? ">" : ">=";
    return isStrict ? "<" : "<=";
}

std::string describeCondition(std::string_view sql) {
    constexpr size_t mostShown = 5;
    constexpr size_t longest = 600;
    std::string text = "WHERE ";
    for (size_t at = sql.find("(?,"); at != std::string_view::npos; at = sql.find("(?,")) {
        const std::string_view marks = sql.substr(at + 1, sql.find_first_not_of("?,", at + 1) - at - 1);
        const size_t count = (marks.size() + 1) / 2;
        text.append(sql.substr(0, at + 1))
            .append(count > mostShown ? fmt::format("{} values", count) : std::string(marks));
        sql.remove_prefix(at + 1 + marks.size());
    }
    text += sql;
    const size_t cut = text.find(' ', longest);
    return cut == std::string::npos ? text : text.substr(0, cut) + " …";
}

}
