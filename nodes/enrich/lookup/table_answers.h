#pragma once

#include "algorithms/hashing/bloom_filter.h"
#include "nodes/enrich/lookup/fetch_policy.h"
#include "nodes/enrich/lookup/match_table.h"

namespace rowflow {

/// What a Lookup has asked of its tables.
struct FetchCounts {
    std::atomic<uint64_t> keysFetched = 0;
    std::atomic<uint64_t> requests = 0;
    std::atomic<uint64_t> keysFiltered = 0;
    std::atomic<uint64_t> keysFromStore = 0;
    std::atomic<uint64_t> rowsLoaded = 0;
    std::atomic<bool> hasLoaded = false;
    std::atomic<bool> gaveUpLoading = false;
    std::atomic<bool> passedMemoryLimit = false;
};

/// Gets a Lookup's answers from its table, by asking for keys or by loading it. A failure of the back end
/// comes as answers of that kind. Any thread may use it.
class TableAnswers {
public:
    /// One request that may still be under way.
    struct Request {
        Keys keys;
        std::future<std::vector<Batch>> candidates;
    };

    TableAnswers(const LookupTable& lookup, const FetchPolicy& policy, const RunContext& run,
                 FetchCounts& counts)
        : lookup_(lookup), policy_(policy), run_(run), counts_(counts), share_(run.memory) {}
    ~TableAnswers() { unwanted_.request_stop(); }

    /// Null unless the strategy calls for the loaded table by now. `keys` may repeat and be NULL.
    Answers fromLoadedTable(const Keys& keys, std::optional<uint64_t> expectedRows);

    /// Whether the table is loaded for good, and `MatchTable::answersAllKeys`.
    bool answersAllKeys() const { return answersAllKeys_; }

    /// By key. The keys are distinct, and none is NULL.
    Answers fetch(const Keys& keys);

    // The steps of `fetch`, for a caller that does not wait.

    /// The rows whose keys may be in the table.
    RowList worthAsking(const Keys& keys);
    size_t keysPerRequest() const;
    Request start(const Keys& keys);
    Answers finish(Request& request);

    /// The keys of the rows that `preloadFilter` chooses, a batch at a time.
    void forEachPreloadedKey(const std::function<void(const Keys&)>& visit);

private:
    using Clock = std::chrono::steady_clock;

    bool isLoadDue(std::optional<uint64_t> expectedRows) const;
    bool hasExpired(Clock::time_point since, std::chrono::milliseconds ttl) const {
        return Clock::now() - since >= ttl;
    }
    std::shared_ptr<const MatchTable> load();
    void buildBloomFilter();
    void scanKeys(const Table& table, const std::function<void(const Keys&)>& visit);

    const LookupTable& lookup_;
    const FetchPolicy& policy_;
    const RunContext& run_;
    FetchCounts& counts_;
    MemoryShare share_;
    std::atomic<uint64_t> keysFetched_ = 0;
    std::atomic<uint64_t> requests_ = 0;
    std::atomic<bool> answersAllKeys_ = false;
    std::stop_source unwanted_;

    std::mutex mutex_;
    /// Before the table was loaded.
    uint64_t rowsSeen_ = 0;
    std::shared_ptr<const MatchTable> loaded_;
    Clock::time_point loadedAt_;
    bool isTooLarge_ = false;
    /// So that every thread meets the same fault, and none loads again to find it.
    std::exception_ptr loadFailure_;
    Clock::time_point failedAt_;
    std::optional<BloomFilter> bloomFilter_;
    Clock::time_point bloomFilterAt_;
    bool bloomFilterFailed_ = false;
};

}
