#pragma once

#include "nodes/cache/cache_file.h"

namespace rowflow {

/// Tells a row from every other by its cells.
struct RowPrint {
    uint64_t high;
    uint64_t low;
    auto operator<=>(const RowPrint&) const = default;
};

/// How far a source has been read. Values are in the standard spelling, and empty before the first.
struct Bookmark {
    /// The greatest value so far.
    std::string last;
    /// Rows with a smaller value are not read again.
    std::string from;
    /// Sorted: the other rows that have been given, such as those that tie with `last`.
    std::vector<RowPrint> given;

    bool operator==(const Bookmark&) const = default;
};

/// Where a Bookmark is kept: one entry of a cache store.
struct BookmarkPlace {
    StoreName store;
    /// Everything that decides which rows there are, and their order. Only a hash of it is stored.
    Json source;
    /// What `flowrun cache show` calls it.
    std::string label;

    std::string scope() const;
    std::optional<Bookmark> load(CacheFile& file) const;
    void save(CacheFile& file, const Bookmark& bookmark) const;
};

}
