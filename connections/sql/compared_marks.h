#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// A `?` of a statement, and what its value is compared with.
struct ComparedMark {
    /// From 0.
    size_t parameter;
    /// Views into `ComparedMarks::sql`.
    std::string_view mark;
    std::string_view operand;
};

/// The marks of a statement that stand in a comparison, BETWEEN, an IN list or a call such as MAX(x, ?).
class ComparedMarks {
public:
    ComparedMarks(std::string_view statement, const Dialect& dialect);
    ComparedMarks(const ComparedMarks&) = delete;
    ComparedMarks& operator=(const ComparedMarks&) = delete;

    /// The statement with a number after each mark, so that a part of it can be repeated.
    const std::string& sql() const { return sql_; }
    const std::vector<ComparedMark>& all() const { return marks_; }

private:
    std::string sql_;
    std::vector<ComparedMark> marks_;
};

}
