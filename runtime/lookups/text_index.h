#pragma once

#include "runtime/columns/batch.h"

#include <functional>

namespace rowflow {

/// Finds the rows of a text column by their exact text. Immutable, so any thread may search it.
class TextIndex {
public:
    /// NULL cells are left out, and so is a row that repeats an earlier one: `repeated` gets both.
    TextIndex(ColumnPtr texts, const std::function<void(uint32_t first, uint32_t again)>& repeated);

    /// For each cell of a text column the row that equals it, or `noRow`.
    RowList find(const Column& wanted) const;

private:
    struct Slot {
        uint32_t tag = 0;
        uint32_t row = noRow;
    };

    uint64_t hashOf(std::string_view text) const;
    /// The slot of the text, or else the empty one where it belongs.
    size_t slotOf(std::string_view text, uint64_t hash) const;

    ColumnPtr texts_;
    std::vector<Slot> slots_;
    int shift_;
    uint64_t seed_;
};

}
