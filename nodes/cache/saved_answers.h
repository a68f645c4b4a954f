#pragma once

#include "nodes/cache/cache_file.h"
#include "nodes/lookup/answer_cache.h"

namespace rowflow {

/// What a Cache lends to a Lookup.
struct AnswerStore : StoreName {
    int64_t hitTtlMs;
    int64_t missTtlMs;
};

/// A Lookup's answers in a cache store. They are saved as they arrive, so a run that fails keeps what it
/// has paid for. Any thread may use it.
class SavedAnswers {
public:
    struct Place {
        AnswerStore store;
        /// Everything that shaped the answers. It may hold secrets: only its hash is stored.
        Json shape;
        StoredLayout layout;
    };

    /// A dry run only reads.
    SavedAnswers(const Place& place, const RunContext& run);

    /// Asks `source` for the keys that are not saved. The keys are distinct, and none is NULL.
    Answers find(const Keys& keys, const AnswerCache::Source& source);

    uint64_t keysFound() const { return keysFound_; }

private:
    RowList findSaved(const Keys& keys, Column& answers);
    void save(const Keys& keys, const Column& answers);
    void saveHeldMisses(int64_t now);

    const Place& place_;
    std::string scope_;
    bool saves_;
    std::atomic<uint64_t> keysFound_ = 0;

    std::mutex mutex_;
    std::unique_ptr<SqliteDatabase> database_;
    std::unique_ptr<CacheFile> file_;
    int64_t layout_ = 0;
    bool hasMatched_ = false;
    /// Misses wait here for the first match: a run that matches nothing is more likely broken than right.
    std::vector<std::string> heldMisses_;
};

}
