#pragma once

#include "expressions/expression.h"
#include "tests/support/sample_rows.h"

namespace rowflow::test {

/// The built-in functions, the parameter "region" and a fixed clock.
const ExpressionContext& sampleContext();

/// A few columns to try expressions on. Without any it has one row.
struct SampleTable {
    Schema schema;
    Batch batch{{}, 1};

    SampleTable& add(const std::string& name, const ColumnPtr& column);
    SampleTable& add(const std::string& name, const ColumnType& type, const std::vector<std::string>& cells) {
        return add(name, columnOf(type, cells));
    }

    ExpressionPtr compile(std::string_view text) const {
        return compileExpression(text, schema, sampleContext());
    }

    /// The cells joined by '|', with NULL and ERROR; or INVALID if the expression is refused.
    std::string results(std::string_view text) const;

    /// Why the expression is refused, or else its first row error.
    std::string problem(std::string_view text) const;
};

/// One for each row: its text, "NULL", or "ERROR" and then the message if that is wanted.
std::vector<std::string> outcomes(const Expression& expression, const Batch& batch,
                                  bool withMessages = false);

}

#define VERIFY_MENTIONS(text, part)                                                                          \
    QVERIFY2(std::string(text).find(part) != std::string::npos, std::string(text).c_str())
