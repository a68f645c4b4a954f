#pragma once

#include "nodes/read/bookmark.h"

namespace rowflow {

/// A row that has the id of one that was given, and other cells.
struct ChangedRow {
    /// In `Bookmark::given`.
    size_t original;
    /// As in `Bookmark::cells`.
    std::vector<uint32_t> cells;
};

/// If most of the rows keep no more of their originals than other rows would by chance, the first such.
/// `idColumn` is among the bookmark's columns.
std::optional<size_t> firstStranger(const std::vector<ChangedRow>& rows, const Bookmark& before,
                                    size_t idColumn);

}
