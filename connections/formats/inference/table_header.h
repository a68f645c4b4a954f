#pragma once

#include "connections/formats/inference/leading_rows.h"
#include "runtime/flow/settings.h"

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace rowflow {

/// How many rows, not counting blank ones, show where a table starts, and how many may stand above it.
inline constexpr size_t rowsExamined = 200;
inline constexpr size_t mostTitleRows = 50;

/// `header`, which has no default, since the first row usually shows it.
Setting optionalHeaderSetting();

/// Whether some column has a word in the first row and mostly numbers or dates below it.
bool standsOutAsHeader(std::span<const LeadingRow> rows);

/// The row at which the table starts. Skips a title or export details only on strong evidence. Without it the
/// table starts at once, and rows that do not fit are errors, so nothing is lost unnoticed.
size_t findTableTop(std::span<const LeadingRow> rows);

/// What users are told about the start of a table.
struct StartNotes {
    /// Each with its kind, as for `FileTable::noteOmission`.
    std::vector<std::pair<std::string, std::string>> omissions;
    std::vector<std::string> decisions;
    std::string doubt;
};

struct TableStart {
    bool hasHeader = true;
    /// How many rows of units or years follow the header.
    size_t unitRows = 0;
    StartNotes notes;
};

/// The words for messages about one file.
struct PlaceWords {
    std::string file;
    /// Such as "line".
    std::string row;
    /// The setting that says where the table starts.
    std::string topSetting;
};

/// Whether the row at `top` is a header, and units follow it, by the settings `header` and `skip` or else by
/// the rows below. `numberOf` gives the line of one of `rows`. Throws RunError where the evidence is split.
TableStart settleTableStart(std::span<const LeadingRow> rows, size_t top, const Json& settings,
                            const PlaceWords& words, const std::function<uint64_t(size_t)>& numberOf);

/// The cells with commas between them, in quotes for a message.
std::string rowInQuotes(std::span<const std::string> cells);

/// The cells of a header without their padding, made unique, and with `column3` for an empty one.
std::vector<std::string> columnNames(std::vector<std::string> header);

}
