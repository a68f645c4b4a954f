#pragma once

#include "runtime/flow/settings.h"

#include <algorithm>
#include <span>

namespace rowflow {

/// `skip`, which has no default: unset, it skips on strong evidence.
Setting skipSetting();
inline bool keepsExtraRows(const Json& settings) {
    return settings["skip"] == Json(false);
}

/// The rows of a table that are no data: totals, footers and repeated headers.
struct ExtraRows {
    struct Note {
        /// Such as "totals".
        std::string kind;
        std::string text;
    };

    /// Ascending.
    std::vector<uint64_t> numbers;
    /// The first that is not a repeated header.
    uint64_t firstSummary = UINT64_MAX;
    /// For each kind, such as `skips line 4, "Total, 15", as totals`.
    std::vector<Note> skipped;
    /// About a row that is most likely data, but resembles a summary.
    std::string doubt;
    /// About a row that may as well be either, such as `line 4: "Total, 16" may be …`.
    std::string refusal;

    bool has(uint64_t number) const { return std::ranges::binary_search(numbers, number); }
};

/// Whether the cells are the header's, in any letter case.
bool repeatsHeader(std::span<const std::string_view> cells, std::span<const std::string> names);

}
