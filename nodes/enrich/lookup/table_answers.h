#pragma once

#include "algorithms/hashing/bloom_filter.h"
#include "nodes/enrich/lookup/match_table.h"
#include "nodes/enrich/lookup/request_window.h"

namespace rowflow {

/// What a Lookup has asked of its tables.
struct FetchCounts {
    std::atomic<uint64_t> keysFetched = 0;
    std::atomic<uint64_t> requests = 0;
    std::atomic<uint64_t> keysFiltered = 0;
    std::atomic<uint64_t> keysFromStore = 0;
    std::atomic<uint64_t> rowsLoaded = 0;
    std::atomic<bool> hasLoaded = false;
    std::atomic<bool> hasSpilled = false;
    std::atomic<bool> gaveUpLoading = false;
    std::atomic<bool> passedMemoryLimit = false;
};

/// Gets a Lookup's answers from its table, and decides whether to ask it for keys, load it or have it
/// spilled. A failure comes as answers of that kind. Any thread may use it.
///
/// What takes a LookupMemory throws OutOfRoom where the answers do not fit that, or the table has spilled.
class TableAnswers {
public:
    TableAnswers(const LookupTable& lookup, const FetchPolicy& policy, const RunContext& run,
                 FetchCounts& counts)
        : lookup_(lookup), policy_(policy), run_(run), counts_(counts) {}

    /// `spill` reads the table to disk, in place of a load that does not fit. It succeeds at most once.
    void allowSpilling(std::function<void()> spill) { spill_ = std::move(spill); }
    /// After OutOfRoom. `isOneKey` where asking for fewer keys cannot help.
    void spillIfCheaper(bool isOneKey);

    /// Null unless the strategy calls for the loaded table by now. `keys` may repeat and be NULL.
    Answers fromLoadedTable(const Keys& keys, std::optional<uint64_t> expectedRows,
                            const LookupMemoryPtr& memory = nullptr);
    /// Null unless it is loaded for good.
    std::shared_ptr<const MatchTable> loadedTable() const { return isLoadedForGood_ ? loaded_ : nullptr; }
    /// For a table that cannot be asked by key, and may not spill: loads it when due. Throws RunError.
    std::shared_ptr<const MatchTable> wholeTable();
    /// Loads it or has it spilled, without waiting for a key. Throws RunError.
    void readNow();
    /// Once no more keys will come.
    void unload();

    /// By key. The keys are distinct, and none is NULL.
    Answers fetch(const Keys& keys, const LookupMemoryPtr& memory = nullptr);

    // The steps of `fetch`, for a caller that does not wait.

    /// The rows whose keys may be in the table.
    RowList worthAsking(const Keys& keys);
    size_t keysPerRequest() const;
    RequestWindow openWindow(LookupMemoryPtr memory = nullptr);

    /// The keys of the rows that `preloadFilter` chooses, a batch at a time.
    void forEachPreloadedKey(const std::function<void(const Keys&)>& visit);

private:
    using Clock = std::chrono::steady_clock;

    bool mustLoad() const { return lookup_.keyColumns.empty(); }
    bool wantsPreload() const {
        return policy_.strategy == FetchPolicy::Strategy::Preload && !lookup_.preloaded;
    }
    bool expires() const { return std::min(policy_.hitTtl, policy_.missTtl) < FetchPolicy::forEver; }
    bool hasExpired(Clock::time_point since, std::chrono::milliseconds ttl) const {
        return Clock::now() - since >= ttl;
    }
    uint64_t tableRows() const;
    bool isLoadDue(std::optional<uint64_t> expectedRows) const;
    bool maySpill() const { return spill_ && !hasSpilled_ && !expires() && lookup_.table->canScan(); }
    bool isSpillCheaper() const;
    void refresh();
    void readTable();
    bool load();
    void spill();
    void buildBloomFilter();
    void scanKeys(const Table& table, const std::function<void(const Keys&)>& visit);

    const LookupTable& lookup_;
    const FetchPolicy& policy_;
    const RunContext& run_;
    FetchCounts& counts_;
    std::function<void()> spill_;
    std::atomic<uint64_t> keysFetched_ = 0;
    std::atomic<uint64_t> rowsFetched_ = 0;
    std::atomic<uint64_t> requests_ = 0;
    /// Then `loaded_` no longer changes.
    std::atomic<bool> isLoadedForGood_ = false;

    std::mutex mutex_;
    /// Before the table was loaded.
    uint64_t rowsSeen_ = 0;
    std::shared_ptr<const MatchTable> loaded_;
    Clock::time_point loadedAt_;
    bool isTooLarge_ = false;
    bool hasSpilled_ = false;
    /// So that every thread meets the same fault, and none loads again to find it.
    std::exception_ptr loadFailure_;
    Clock::time_point failedAt_;
    std::optional<BloomFilter> bloomFilter_;
    std::optional<LookupMemory> bloomFilterMemory_;
    Clock::time_point bloomFilterAt_;
    bool bloomFilterFailed_ = false;
};

}
