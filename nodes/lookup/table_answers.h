#pragma once

#include "nodes/lookup/answer.h"
#include "nodes/lookup/bloom_filter.h"
#include "nodes/lookup/lookup_plan.h"

namespace rowflow {

/// Gets a Lookup's answers from its table, by asking for keys or by loading it once. Both ways go through
/// the same RowTable, so they cannot disagree. Any thread may use it.
class TableAnswers {
public:
    TableAnswers(const LookupPlan& plan, const RunContext& run);

    /// Whether the table is loaded. Loads it first if the strategy calls for that by now.
    bool loadIfDue(std::optional<uint64_t> expectedRows);

    /// Unless the table is loaded, the keys are distinct and none is NULL.
    Answers find(const Keys& keys);

    void report(Json& details) const;

private:
    bool isLoadDue(std::optional<uint64_t> expectedRows) const;
    void load();
    void buildBloomFilter();
    Answers fetch(const Keys& keys);
    Answers answersIn(const std::shared_ptr<const RowTable>& table, const Keys& keys) const;
    RowTable::Chunk pack(RowTable& table, const Batch& candidates) const;
    void finishTable(RowTable& table, unsigned threads) const;
    Batch inTableLayout(const Batch& rows, const std::vector<size_t>& columns) const;
    /// Runs `step` once. Its exception is every caller's.
    void once(std::atomic<bool>& done, const std::function<void()>& step);

    const LookupPlan& plan_;
    const RunContext& run_;
    /// What is read of the table: the columns of the key, and the stored ones.
    std::vector<size_t> columns_;

    std::mutex onceMutex_;
    std::exception_ptr failure_;
    std::atomic<bool> isLoaded_ = false;
    std::shared_ptr<const RowTable> loaded_;
    std::atomic<bool> hasBloomFilter_ = false;
    BloomFilter bloomFilter_{0};

    std::atomic<uint64_t> keysFetched_ = 0;
    std::atomic<uint64_t> keysFiltered_ = 0;
    std::atomic<uint64_t> requests_ = 0;
};

}
