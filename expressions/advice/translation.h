#pragma once

#include "runtime/columns/schema.h"

namespace rowflow {

/// An expression in the manner of another tool, put into ours. It is only ever shown, and never run.
struct Translation {
    /// What differs here, in sentences.
    std::vector<std::string> notes;
    /// Empty if nothing differs, or if not all of it could be translated.
    std::string expression;

    /// The notes and the expression, to end a message.
    std::string advice() const;
};

/// With `columns`, it can tell a text in double quotes from a column's name.
Translation translateExpression(std::string_view text, const Schema* columns = nullptr);

/// The position of the column that a reference such as B2 or B$2 means in a sheet.
std::optional<size_t> columnOfCell(std::string_view word);

inline constexpr std::string_view noteOnCells = "There are no cells or ranges: an expression names columns, "
                                                "and works on each row. LAG(x) is the x of the "
                                                "row before, and SUM(x) OVER () the total of all rows.";
inline constexpr std::string_view noteOnEmptyText = "An empty cell is NULL, so test it with IS NULL.";

}
