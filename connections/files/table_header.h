#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace rowflow {

/// How many rows, not counting blank ones, show where a table starts, and how many may stand above it.
inline constexpr size_t rowsExamined = 200;
inline constexpr size_t mostTitleRows = 50;

/// One of the first rows of a text file or a sheet. It is not blank.
struct LeadingRow {
    std::vector<std::string> cells;
    bool afterBlank = false;
    /// For a text file: where the row lies, with its line end.
    size_t begin = 0;
    size_t end = 0;
    /// For a text file: separators that a space follows, and those that some other text follows.
    size_t spacedCells = 0;
    size_t tightCells = 0;

    size_t filled() const;
    /// Up to the last cell that has text.
    size_t width() const;
};

struct TableShape {
    size_t rows = 0;
    size_t cells = 0;
    auto operator<=>(const TableShape&) const = default;
};

/// The number of cells that most rows have; the larger where two are as common.
TableShape commonestShape(std::span<const LeadingRow> rows, size_t leastCells = 1);

/// Whether the cell is a number, date or bool in any spelling.
bool readsAsValue(std::string_view cell);

/// Whether some column has a word in the first row and mostly numbers or dates below it.
bool standsOutAsHeader(std::span<const LeadingRow> rows);

/// Skips a title or export details only on good evidence. Without it the first row is the header, and rows
/// that do not fit it are errors, so nothing is lost unnoticed.
size_t findHeader(std::span<const LeadingRow> rows);

/// What to tell users about a last row whose first text is `cell`, if that reads like "Total".
std::optional<std::string> remarkOnLastRow(std::string_view cell);

/// The cells of a header without their padding, made unique, and with `column3` for an empty one.
std::vector<std::string> columnNames(std::vector<std::string> header);

}
