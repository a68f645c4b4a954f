#pragma once

#include "nodes/enrich/lookup/answer_cache.h"
#include "nodes/enrich/lookup/table_answers.h"

namespace rowflow {

/// Answers keys for one table of a Lookup: from the run's cache, then its store, then the table.
/// Any thread may use it.
class AnswerFinder {
public:
    AnswerFinder(std::shared_ptr<const LookupTable> lookup, const FetchPolicy& policy, const RunContext& run,
                 FetchCounts& counts);

    const LookupTable& lookup() const { return *lookup_; }

    /// The keys may repeat and be NULL.
    Answers find(const Keys& keys, std::optional<uint64_t> expectedRows);

    /// Whether it is certain by now that asking for a plain key has no effect and gives no error.
    bool answersAllKeys() const;

    /// As in TableAnswers. Where answers outlive the run each must pass through the caches, so none spills.
    void allowSpilling(std::function<void()> spill);
    /// Once no more keys will come.
    void freeMemory();

    /// An answer for each row. Those whose keys cannot be made are added to `errors`. Throws OutOfRoom.
    Answers find(const Batch& rows, RowErrors& errors, std::optional<uint64_t> expectedRows,
                 const LookupMemoryPtr& memory);

    // For a caller that makes the requests itself. The keys are distinct, and none is NULL.

    /// Sets the answers that need no request, and gives the rows of the other keys.
    RowList recall(const Keys& keys, Column& answers, std::optional<uint64_t> expectedRows);
    TableAnswers& table() { return table_; }
    void remember(const Keys& keys, const Column& answers);

private:
    Answers findDistinct(const Keys& keys, std::optional<uint64_t> expectedRows,
                         const LookupMemoryPtr& memory);
    RowList recallSaved(const Keys& keys, Column& answers);
    void preload();

    std::shared_ptr<const LookupTable> lookup_;
    const RunContext& run_;
    FetchCounts& counts_;
    TableAnswers table_;
    /// Each may be null.
    std::shared_ptr<AnswerCache> cache_;
    std::unique_ptr<SavedAnswers> saved_;
    /// Answers outlive the run, so even a loaded table's go through the caches.
    bool keepsAnswers_;
    std::mutex preloadMutex_;
    bool hasPreloaded_ = false;
};

}
