#pragma once

#include "runtime/tables/predicate.h"

#include <algorithm>
#include <iterator>

namespace rowflow {

/// The SQL of a condition that no row meets. One that all rows meet has none.
inline constexpr std::string_view noRowsSql = "1 = 0";

/// The predicate as a Condition, which has `sql` and the `parameters` for its marks. `renderTest` gives one
/// that holds for at least the rows of a test.
template <class Condition, class RenderTest>
Condition renderPredicate(const Predicate& predicate, const RenderTest& renderTest) {
    if (predicate.isTest())
        return renderTest(predicate);
    const bool isAll = predicate.kind == Predicate::Kind::All;
    const std::string_view neutral = isAll ? "" : noRowsSql;
    Condition whole{std::string(neutral)};
    size_t count = 0;
    for (const Predicate& part : predicate.parts) {
        auto rendered = renderPredicate<Condition>(part, renderTest);
        if (rendered.sql == (isAll ? noRowsSql : ""))
            return rendered;
        if (rendered.sql == neutral)
            continue;
        whole.sql = count++ == 0 ? rendered.sql : whole.sql + (isAll ? " AND " : " OR ") + rendered.sql;
        std::ranges::move(rendered.parameters, std::back_inserter(whole.parameters));
    }
    if (count > 1)
        whole.sql = '(' + whole.sql + ')';
    return whole;
}

/// The predicate without the tests that `renderTest` can do nothing with, so that they leave no trace.
template <class RenderTest>
Predicate renderablePart(const Predicate& predicate, const RenderTest& renderTest) {
    return withTestsReplaced(predicate, [&](const Predicate& test) {
        const std::string sql = renderTest(test).sql;
        return sql.empty() ? Predicate::always() : sql == noRowsSql ? Predicate::never() : test;
    });
}

/// The operator of a test that has one bound. With `orEqual` it also lets the bound itself pass.
std::string_view comparisonSql(const Predicate& test, bool orEqual);

/// What a narrowed table says of itself, with long lists of marks cut short.
std::string describeCondition(std::string_view sql);

}
