#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/columns/schema.h"
#include "runtime/values/json.h"

#include <filesystem>
#include <map>

namespace rowflow {

/// What the bytes of some entries mean.
struct StoredLayout {
    Schema columns;
    size_t keyParts = 1;

    Json toJson() const;
    static StoredLayout fromJson(const Json& json);
};

/// One store within a cache file.
struct StoreName {
    std::string path;
    std::string name;
};

/// From the settings `store` and `path`.
StoreName storeNamedBy(const Json& settings, const std::filesystem::path& stateFolder);

/// The SQLite file that holds cache stores. For one thread at a time.
///
/// An entry is filed under its store, a scope and its key. The scope is empty for what `put` stores, and
/// for a Lookup's answers or a source's bookmark is a hash of what shaped them. The value is an answer as in
/// "lookup/answer.h".
class CacheFile {
public:
    static constexpr int formatVersion = 1;
    /// Runs may share a file, and each holds its lock only while it writes.
    static constexpr std::chrono::seconds patience{60};

    struct Entry {
        std::string_view key;
        int64_t layout;
        std::string_view value;
        int64_t savedMs;
        std::optional<int64_t> expiresMs;
    };

    struct StoreSummary {
        std::string name;
        uint64_t entries;
        uint64_t bytes;
    };

    static std::filesystem::path defaultPath(const std::filesystem::path& stateFolder) {
        return stateFolder / "cache.db";
    }
    static int64_t nowMs();
    /// The scope for entries that all of `shape` has shaped. It gives away no secret in it.
    static std::string scopeOf(const Json& shape);

    /// Makes the file, which only its owner can read, unless it is there. Throws RunError.
    static void create(const std::string& path);
    /// Null where no store has been made yet. Throws RunError for a file that is something else.
    static std::unique_ptr<SqliteDatabase> openExisting(const std::string& path);

    /// The database outlives this.
    explicit CacheFile(SqliteDatabase& database);

    /// The entry, unless it has expired. Its views last until the next call.
    std::optional<Entry> find(const std::string& store, std::string_view scope, std::string_view key,
                              int64_t now);
    void put(const std::string& store, std::string_view scope, const Entry& entry);
    void remove(const std::string& store, std::string_view key, std::string_view scope = {});
    void removeExpired();
    /// Gives how many entries it had.
    uint64_t clear(const std::string& store);

    /// The number of the layout, which is added if it is new.
    int64_t addLayout(const std::string& store, std::string_view scope, const StoredLayout& layout);
    /// Oldest first. With `ofPuts`, only those of what `put` has stored and is still there.
    std::map<int64_t, StoredLayout> layouts(const std::string& store, bool ofPuts);

    std::vector<StoreSummary> stores();
    std::vector<std::string> keys(const std::string& store, std::string_view scope);
    void forEachEntry(const std::string& store, size_t most, const std::function<void(const Entry&)>& visit);

private:
    SqliteDatabase& database_;
    SqliteStatement find_;
    SqliteStatement put_;
    SqliteStatement remove_;
    std::string foundValue_;
};

}
