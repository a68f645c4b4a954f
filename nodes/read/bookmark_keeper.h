#pragma once

#include "nodes/read/bookmark.h"
#include "nodes/read/load_targets.h"

#include <set>

namespace rowflow {

/// Where the bookmarks of one source are kept: an entry for each set of databases that it is loaded into.
struct BookmarkPlace {
    StoreName store;
    /// Everything that decides which rows there are, and their order. Only a hash of it is stored.
    Json source;
    /// The part of that by which format 1 knew a source.
    Json sourceInFormat1;
    /// What `flowrun cache show` calls it.
    std::string label;

    /// By `LoadTarget::database`.
    using Databases = std::set<std::string>;

    BookmarkEntry entryFor(const Databases& databases) const;
    std::vector<Databases> loadedInto(CacheFile& file) const;

    /// It does not say who read the rows, or where they went.
    BookmarkEntry inFormat1() const;
    /// Where that is moved once a run has adopted it, so that other readers no longer find it.
    BookmarkEntry adopted() const;
};

/// Finds the bookmark from which one run starts, and saves the next.
class BookmarkKeeper {
public:
    /// The place outlives this. Throws RunError if no bookmark suits all the targets.
    BookmarkKeeper(const BookmarkPlace& place, const std::vector<LoadTarget>& targets, const RunContext& run);

    const std::optional<Bookmark>& found() const { return found_; }
    const std::optional<std::string>& warning() const { return warning_; }

    /// Whether no other run has saved one since this began.
    bool isCurrent(CacheFile& file) const;
    void save(CacheFile& file, const Bookmark& next) const;

private:
    enum class Origin : uint8_t { Own, MoreDatabases, Format1, Adopted };

    bool take(CacheFile& file, BookmarkEntry entry, Origin origin);
    /// For a flow that has lost or gained a database. Gives whether that settles where it starts.
    bool followChangedTargets(CacheFile& file, const std::vector<LoadTarget>& targets);
    void adopt(CacheFile& file, const std::vector<LoadTarget>& targets, const RunContext& run);

    const BookmarkPlace& place_;
    BookmarkPlace::Databases databases_;
    BookmarkEntry foundIn_;
    Origin origin_ = Origin::Own;
    std::optional<Bookmark> found_;
    std::optional<std::string> warning_;
};

}
