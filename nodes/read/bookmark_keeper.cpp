#include "nodes/read/bookmark_keeper.h"

#include "runtime/text/utf8.h"

#include <QStringList>

namespace rowflow {
namespace {

constexpr std::string_view beforeDatabases = " into ";

}

BookmarkEntry BookmarkPlace::entryFor(const Databases& databases) const {
    return {
        store, CacheFile::scopeOf(Json::array({"bookmark", Bookmark().format, source})),
        fmt::format("{}{}{}", label, databases.empty() ? "" : beforeDatabases, fmt::join(databases, " "))};
}

std::vector<BookmarkPlace::Databases> BookmarkPlace::loadedInto(CacheFile& file) const {
    std::vector<Databases> all;
    for (const std::string& key : file.keys(store.name, entryFor({}).scope)) {
        if (!key.starts_with(label))
            continue;
        const std::string list = key.substr(std::min(key.size(), label.size() + beforeDatabases.size()));
        Databases& databases = all.emplace_back();
        for (const QString& database : QString::fromStdString(list).split(' ', Qt::SkipEmptyParts))
            databases.insert(database.toStdString());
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
        databases_.insert(target.database);
    const std::unique_ptr<SqliteDatabase> database = CacheFile::openExisting(place.store.path);
    if (!database)
        return;
    CacheFile file(*database);
    // A diagnosis runs the flow without its sinks.
    const auto isSink = [](const PlannedNode& node) { return node.type && node.type->role == Role::Sink; };
    if (run.dryRun && std::ranges::none_of(run.plan->nodes, isSink)) {
        if (const std::vector<BookmarkPlace::Databases> all = place.loadedInto(file); !all.empty())
            databases_ = all.front();
    }
    if (!take(file, place.entryFor(databases_), Origin::Own) && !followChangedTargets(file, targets))
        adopt(file, targets, run);
    if (found_)
        return;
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

bool BookmarkKeeper::followChangedTargets(CacheFile& file, const std::vector<LoadTarget>& targets) {
    bool hasGained = false;
    const std::vector<BookmarkPlace::Databases> earlier = place_.loadedInto(file);
    for (const BookmarkPlace::Databases& others : earlier) {
        if (!databases_.empty() && std::ranges::includes(others, databases_))
            return take(file, place_.entryFor(others), Origin::MoreDatabases);
    }
    for (const BookmarkPlace::Databases& others : earlier) {
        if (others.empty() || !std::ranges::includes(databases_, others))
            continue;
        hasGained = true;
        const auto appends = std::ranges::find_if(targets, [&](const LoadTarget& target) {
            return others.contains(target.database) && !target.upserts;
        });
        const auto added = std::ranges::find_if(
            targets, [&](const LoadTarget& target) { return !others.contains(target.database); });
        if (appends != targets.end() && added != targets.end())
            throw RunError("the database of {} has not had the rows of earlier runs, and starting over would "
                           "repeat them in that of {}. Give the new destination a Read SQL node and a store "
                           "of its own, or start over with: flowrun cache clear {}",
                           added->writer, appends->writer, place_.store.name);
    }
    return hasGained;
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
    return (found_ && origin_ == Origin::Own) || !place_.entryFor(databases_).load(file);
}

void BookmarkKeeper::save(CacheFile& file, const Bookmark& next) const {
    if (origin_ == Origin::Own && found_ == next)
        return;
    place_.entryFor(databases_).save(file, next);
    if (found_ && origin_ == Origin::Format1)
        place_.adopted().save(file, *found_);
    if (origin_ == Origin::Format1 || origin_ == Origin::MoreDatabases)
        foundIn_.remove(file);
}

}
