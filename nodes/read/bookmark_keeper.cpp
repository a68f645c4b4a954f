#include "nodes/read/bookmark_keeper.h"

#include "runtime/text/utf8.h"

#include <QStringList>

namespace rowflow {
namespace {

constexpr std::string_view beforeTables = " into ";

}

BookmarkEntry BookmarkPlace::entryFor(const Tables& tables) const {
    return {store, CacheFile::scopeOf(Json::array({"bookmark", Bookmark().format, source})),
            fmt::format("{}{}{}", label, tables.empty() ? "" : beforeTables, fmt::join(tables, " "))};
}

std::vector<BookmarkPlace::Tables> BookmarkPlace::loadedInto(CacheFile& file) const {
    std::vector<Tables> all;
    for (const std::string& key : file.keys(store.name, entryFor({}).scope)) {
        if (!key.starts_with(label))
            continue;
        const std::string list = key.substr(std::min(key.size(), label.size() + beforeTables.size()));
        Tables& tables = all.emplace_back();
        for (const QString& table : QString::fromStdString(list).split(' ', Qt::SkipEmptyParts))
            tables.insert(table.toStdString());
    }
    return all;
}

BookmarkEntry BookmarkPlace::inFormat1() const {
    return {store, CacheFile::scopeOf(Json::array({"bookmark", 1, sourceInFormat1})), label, 1};
}

BookmarkEntry BookmarkPlace::adopted() const {
    return {store, CacheFile::scopeOf(Json::array({"adopted bookmark", 1, source})),
            label + " before the upgrade", 1};
}

BookmarkKeeper::BookmarkKeeper(const BookmarkPlace& place, const std::vector<LoadTarget>& targets,
                               const RunContext& run)
    : place_(place) {
    for (const LoadTarget& target : targets)
        tables_.insert(target.id);
    const std::unique_ptr<SqliteDatabase> database = CacheFile::openExisting(place.store.path);
    if (!database)
        return;
    CacheFile file(*database);
    // A diagnosis runs the flow without its sinks.
    const auto isSink = [](const PlannedNode& node) { return node.type && node.type->role == Role::Sink; };
    if (run.dryRun && std::ranges::none_of(run.plan->nodes, isSink)) {
        if (const std::vector<BookmarkPlace::Tables> all = place.loadedInto(file); !all.empty())
            tables_ = all.front();
    }
    if (!take(file, place.entryFor(tables_), Origin::Own) && !followChangedTargets(file, targets, run))
        adopt(file, targets, run);
    if (found_) {
        startOverForMissingTables(targets);
        return;
    }
    file.forEachEntry(place.store.name, 1, [&](const CacheFile::Entry&) {
        warning_ = fmt::format("the store {} had nothing for this connection, table or query, column and "
                               "destination, so the load started over.",
                               inQuotes(place.store.name));
    });
}

bool BookmarkKeeper::take(CacheFile& file, BookmarkEntry entry, Origin origin) {
    found_ = entry.load(file);
    if (found_) {
        foundIn_ = std::move(entry);
        origin_ = origin;
    }
    return found_.has_value();
}

bool BookmarkKeeper::followChangedTargets(CacheFile& file, const std::vector<LoadTarget>& targets,
                                          const RunContext& run) {
    const std::vector<BookmarkPlace::Tables> earlier = place_.loadedInto(file);
    for (const BookmarkPlace::Tables& others : earlier) {
        if (!tables_.empty() && std::ranges::includes(others, tables_))
            return take(file, place_.entryFor(others), Origin::OtherTables);
    }
    for (const BookmarkPlace::Tables& others : earlier) {
        const auto wasLoaded = [&](const LoadTarget& target) {
            return others.contains(target.id) || std::ranges::any_of(others, [&](const std::string& other) {
                       return !tables_.contains(other) && target.mayBeRenamed(other, run);
                   });
        };
        if (targets.empty() || !std::ranges::all_of(targets, wasLoaded))
            continue;
        warning_ = fmt::format(
            "the table of earlier runs is gone and this one has rows, so the load went on as for "
            "a renamed table. If it lacks the earlier rows, start over with `flowrun cache clear {}`.",
            place_.store.name);
        return take(file, place_.entryFor(others), Origin::OtherTables);
    }
    bool hasGained = false;
    for (const BookmarkPlace::Tables& others : earlier) {
        refuseRepeats(targets, others);
        hasGained = hasGained || (!others.empty() && std::ranges::includes(tables_, others));
    }
    return hasGained;
}

void BookmarkKeeper::refuseRepeats(const std::vector<LoadTarget>& targets,
                                   const BookmarkPlace::Tables& loaded) const {
    const auto appends = std::ranges::find_if(targets, [&](const LoadTarget& target) {
        return loaded.contains(target.id) && !target.upserts && !target.isMissing();
    });
    const auto lacks =
        std::ranges::find_if(targets, [&](const LoadTarget& target) { return !loaded.contains(target.id); });
    if (appends != targets.end() && lacks != targets.end())
        throw RunError("the table of {} has not had the rows of earlier runs, and starting over would "
                       "repeat them in that of {}. Give it a Read SQL node and a store of its own, or "
                       "empty the other table and start over with: flowrun cache clear {}",
                       lacks->writer, appends->writer, place_.store.name);
}

void BookmarkKeeper::startOverForMissingTables(const std::vector<LoadTarget>& targets) {
    BookmarkPlace::Tables kept = tables_;
    const LoadTarget* missing = nullptr;
    for (const LoadTarget& target : targets) {
        if (target.isMissing()) {
            kept.erase(target.id);
            missing = &target;
        }
    }
    if (!missing)
        return;
    refuseRepeats(targets, kept);
    startsOver_ = true;
    warning_ = fmt::format("the table of {} did not exist, so the load started over.", missing->writer);
    // This may be a trial, which must leave an older bookmark to the table that had its rows.
    if (origin_ == Origin::Format1 || origin_ == Origin::Adopted) {
        found_.reset();
        origin_ = Origin::Own;
    }
}

/// The first run to come takes it for its own. That may have been a trial, so it also serves later runs by
/// the same reader, unless their empty tables show that the rows went elsewhere.
void BookmarkKeeper::adopt(CacheFile& file, const std::vector<LoadTarget>& targets, const RunContext& run) {
    const bool isFirst = take(file, place_.inFormat1(), Origin::Format1);
    if (!isFirst && !take(file, place_.adopted(), Origin::Adopted))
        return;
    const bool mayHaveHadRows =
        targets.empty() ||
        std::ranges::any_of(targets, [&](const LoadTarget& target) { return target.holdsRows(run); });
    if (!isFirst && !mayHaveHadRows)
        found_.reset();
    else if (!isFirst || !mayHaveHadRows)
        warning_ = fmt::format("the load went on from the last value that an earlier version of Rowflow kept "
                               "in the store {}, for a destination that it did not note. If this one lacks "
                               "the earlier rows, give it another store.",
                               inQuotes(place_.store.name));
}

bool BookmarkKeeper::isCurrent(CacheFile& file) const {
    if (found_ && foundIn_.load(file) != found_)
        return false;
    return (found_ && origin_ == Origin::Own) || !place_.entryFor(tables_).load(file);
}

void BookmarkKeeper::save(CacheFile& file, const Bookmark& next) const {
    if (origin_ == Origin::Own && found_ == next)
        return;
    place_.entryFor(tables_).save(file, next);
    if (found_ && origin_ == Origin::Format1)
        place_.adopted().save(file, *found_);
    if (origin_ == Origin::Format1 || origin_ == Origin::OtherTables)
        foundIn_.remove(file);
}

}
