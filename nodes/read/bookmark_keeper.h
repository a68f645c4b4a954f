#pragma once

#include "nodes/read/bookmark.h"
#include "nodes/read/load_targets.h"

#include <set>

namespace rowflow {

/// Where the bookmarks of one source are kept: an entry for each set of tables that it is loaded into.
struct BookmarkPlace {
    StoreName store;
    /// Everything that decides which rows there are, and their order. Only a hash of it is stored.
    Json source;
    /// The part of that by which format 1 knew a source.
    Json sourceInFormat1;
    /// What `flowrun cache show` calls it.
    std::string label;

    /// By `LoadTarget::id`.
    using Tables = std::set<std::string>;

    BookmarkEntry entryFor(const Tables& tables) const;
    std::vector<Tables> loadedInto(CacheFile& file) const;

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

    const std::optional<Bookmark>& found() const { return startsOver_ ? noBookmark : found_; }
    const std::optional<std::string>& warning() const { return warning_; }

    /// Whether no other run has saved one since this began.
    bool isCurrent(CacheFile& file) const;
    void save(CacheFile& file, const Bookmark& next) const;

private:
    enum class Origin : uint8_t { Own, OtherTables, Format1, Adopted };

    bool take(CacheFile& file, BookmarkEntry entry, Origin origin);
    /// For a flow that has lost, renamed or gained a table. Gives whether that settles where it starts.
    bool followChangedTargets(CacheFile& file, const std::vector<LoadTarget>& targets, const RunContext& run);
    /// Throws RunError if some of the targets lack the earlier rows, and others would get them twice.
    void refuseRepeats(const std::vector<LoadTarget>& targets, const BookmarkPlace::Tables& loaded) const;
    void startOverForMissingTables(const std::vector<LoadTarget>& targets);
    void adopt(CacheFile& file, const std::vector<LoadTarget>& targets, const RunContext& run);

    static inline const std::optional<Bookmark> noBookmark;

    const BookmarkPlace& place_;
    BookmarkPlace::Tables tables_;
    BookmarkEntry foundIn_;
    Origin origin_ = Origin::Own;
    std::optional<Bookmark> found_;
    bool startsOver_ = false;
    std::optional<std::string> warning_;
};

}
