#pragma once

#include "runtime/values/type.h"

#include <functional>

namespace rowflow {

/// A set of a table's rows, as a tree of plain tests. It has no NOT, so any test can be replaced by one that
/// holds for more rows, and the whole then loses none.
struct Predicate {
    enum class Kind : uint8_t {
        /// Of `parts`. With none, every row.
        All,
        /// With none, no row.
        Any,
        Null,
        NotNull,
        /// The cell is not NULL, and is no value of `type`.
        Stray,
        /// The cell is a value of `type` that compares so with `values`, as expressions compare.
        In,
        NotIn,
        Below,
        AtMost,
        AtLeast,
        Above,
        /// For an incremental load: as AtLeast, or the cell is NULL or has no place in the column's order.
        /// `type` is Decimal, or Timestamp with an instant as it reads in UTC.
        Since,
    };

    Kind kind = Kind::All;
    size_t column = 0;
    /// Text stands for the cell's spelling, whatever the column's type.
    Type type = Type::Text;
    /// In the standard spelling. A number is finite and has no zeros at the end of its fraction.
    std::vector<std::string> values;
    std::vector<Predicate> parts;

    static Predicate always() { return {Kind::All}; }
    static Predicate never() { return {Kind::Any}; }
    bool isAlways() const { return kind == Kind::All && parts.empty(); }
    bool isTest() const { return kind != Kind::All && kind != Kind::Any; }
    /// Whether it limits the values from below.
    bool isLowerBound() const { return kind == Kind::AtLeast || kind == Kind::Above || kind == Kind::Since; }

    bool operator==(const Predicate&) const = default;
};

/// Both simplify, and may give a wider set where there are very many parts.
Predicate allOf(std::vector<Predicate> parts);
Predicate anyOf(std::vector<Predicate> parts);

/// With what `replace` gives in place of each test.
Predicate withTestsReplaced(const Predicate& predicate,
                            const std::function<Predicate(const Predicate&)>& replace);

/// Widened until one statement can hold it.
Predicate withinLimits(const Predicate& predicate, size_t mostValues);

}
