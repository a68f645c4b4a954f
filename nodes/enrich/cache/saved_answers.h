#pragma once

#include "algorithms/matching/key_matcher.h"
#include "nodes/enrich/cache/cache_file.h"
#include "nodes/enrich/lookup/answer.h"

namespace rowflow {

/// What a Cache lends to a Lookup.
struct AnswerStore : StoreName {
    int64_t hitTtlMs = 0;
    int64_t missTtlMs = 0;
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
        /// An API's reply with none of the wanted fields is more likely a notice than a record.
        bool skipsEmptyRecords;
    };

    /// A dry run only reads.
    SavedAnswers(const Place& place, const RunContext& run);

    /// Sets the answers that are saved, and gives the rows of the other keys. No key is NULL.
    RowList recall(const Keys& keys, Column& answers);
    void remember(const Keys& keys, const Column& answers);

    /// The hash under which the answers are filed.
    static std::string scopeOf(const Place& place);

private:
    bool isWorthSaving(std::string_view answer) const;
    void saveHeldMisses(int64_t now);

    const Place& place_;
    std::string scope_;
    bool saves_;

    std::mutex mutex_;
    std::unique_ptr<SqliteDatabase> database_;
    std::unique_ptr<CacheFile> file_;
    int64_t layout_ = 0;
    bool hasMatched_ = false;
    /// Misses wait here for the first match: a run that matches nothing is more likely broken than right.
    std::vector<std::string> heldMisses_;
};

}
