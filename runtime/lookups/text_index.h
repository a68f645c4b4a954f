#pragma once

#include "runtime/columns/batch.h"

#include <functional>

namespace rowflow {

class HashSlot;

/// Finds the rows of a text column by their exact text. Immutable, so any thread may search it.
class TextIndex {
public:
    /// NULL cells are left out, and so is a row that repeats an earlier one: `repeated` gets both.
    TextIndex(ColumnPtr texts, const std::function<void(uint32_t first, uint32_t again)>& repeated);

    /// For each cell of a text column the row that equals it, or `noRow`.
    RowList find(const Column& wanted) const;

private:
    uint32_t hashOf(std::string_view text) const;
    /// Calls `visit` with each row that is not NULL, the hash of its cell, and its slot.
    template <class Visit>
    void probe(const Column& cells, Visit visit) const;
    uint32_t rowIn(const HashSlot& slot) const;

    /// Its cells are the entries of the index.
    ColumnPtr texts_;
    std::unique_ptr<char[]> memory_;
    HashSlot* slots_;
    size_t slotCount_;
    uint64_t seed_;
};

}
