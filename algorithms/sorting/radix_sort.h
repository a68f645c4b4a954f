#pragma once

#include "algorithms/sorting/keyed_row.h"
#include "runtime/run/run_context.h"

namespace rowflow {

/// A row, and the eight bytes of its key by which it is being sorted.
struct SortEntry {
    uint64_t word;
    KeyedRow row;
};

/// Entries that have come to their place among all others, but not yet among themselves.
struct Stretch {
    std::span<SortEntry> entries;
    /// The keys are equal up to here, and the words are those that follow.
    size_t depth = 0;
    bool isSorted = false;
};

// Both are stable, and need keys of which none is the start of another.

/// Moves the entries, whose words are the first of their keys, into stretches of at most `mostEntries`, on
/// all the run's threads. What is left to sort then fits a core's cache.
std::vector<Stretch> cutIntoStretches(std::span<SortEntry> entries, size_t mostEntries,
                                      const RunContext& run);

void sortStretch(const Stretch& stretch);

}
