#pragma once

#include "expressions/expression.h"

#include <mutex>

namespace rowflow {

// Both keep numbers from being put in the order of their text.

/// The expression with its cells as values, ready to compare. A stray is a row error, and so is a number or
/// a date in a column that was taken for text only because its first rows were empty. `name` is for messages.
ExpressionPtr orderable(ExpressionPtr expression, std::string name);

/// Notices a JSON column that has both numbers and other values. Any thread may use it.
class JsonMixture {
public:
    void add(const Column& values);
    /// Throws RunError if it has.
    void check(std::string_view name) const;

private:
    mutable std::mutex mutex_;
    /// The least of each, so that the message does not depend on the batches.
    std::string number_;
    std::string other_;
};

/// What to say of such a pair.
std::string whyNotOrdered(std::string_view number, std::string_view other);

}
