#pragma once

#include "nodes/enrich/cache/cache_file.h"

namespace rowflow {

/// Tells a row from every other by its cells.
struct RowPrint {
    /// A hash of its progress value and its key, which as a rule stay when the row is edited.
    uint64_t identity;
    /// A hash of all its cells.
    uint64_t content;
    auto operator<=>(const RowPrint&) const = default;
};

/// How far a source has been read. Values are in the standard spelling, and empty before the first.
struct Bookmark {
    /// The greatest value so far.
    std::string last;
    /// Rows with a smaller value are not given again.
    std::string from;
    /// Sorted: the other rows that have been given, such as those that tie with `last`.
    std::vector<RowPrint> given;
    /// In format 1, every identity is 0, and `from` allows for no overlap unless the flow set one.
    int format = 2;
    /// The columns that the prints are of, and those that were taken for the key. Empty in format 1.
    std::vector<std::string> columns;
    std::vector<std::string> keyColumns;
    /// For each of `given`, a hash of each cell, by which it is known once a column has been dropped.
    /// Empty where they would be too many.
    std::vector<uint32_t> cells;

    bool operator==(const Bookmark&) const = default;
};

/// One entry of a cache store, which holds a Bookmark.
struct BookmarkEntry {
    StoreName store;
    std::string scope;
    std::string key;
    int format = Bookmark().format;

    std::optional<Bookmark> load(CacheFile& file) const;
    void save(CacheFile& file, const Bookmark& bookmark) const;
    void remove(CacheFile& file) const { file.remove(store.name, key, scope); }
};

}
