#pragma once

#include "expressions/expression.h"

#include <mutex>

namespace rowflow {

// These keep numbers and times from being put in the order of their text.

/// Whether a column is text only because its sample did not settle another type.
bool isTextUnasked(const ColumnType& type);
/// For such a column: makes each cell that reads as a number or a time a row error.
void refuseValuesAsText(const Column& cells, std::string_view name, RowErrors& errors);

/// The expression with its cells as values, ready to compare. A stray is a row error, and so is a number or
/// a date in a column that was taken for text only because its first rows were empty. `name` is for messages.
ExpressionPtr orderable(ExpressionPtr expression, std::string name);

/// The text as a column that `sortKeys` orders by its looks. A cell whose value is in doubt is an error.
ColumnPtr orderedByLooks(const Column& text, const Spelling& spelling, std::string_view name,
                         RowErrors& errors);

/// Notices a JSON column of strings that are mostly numbers or times, in spellings that do not sort by value.
/// Any thread may use it.
class JsonStrings {
public:
    void add(const Column& values);
    /// Throws RunError if they are.
    void check(std::string_view name) const;

private:
    mutable std::mutex mutex_;
    /// The strings that are numbers or times, less the others.
    int64_t lead_ = 0;
    /// Of those: the least, and the range of their widths.
    std::string least_;
    size_t leastWidth_ = SIZE_MAX;
    size_t mostWidth_ = 0;
};

/// Notices that too, and a JSON column that has both numbers and other values. Any thread may use it.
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
    JsonStrings strings_;
};

}
