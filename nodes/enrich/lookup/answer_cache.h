#pragma once

#include "algorithms/matching/key_matcher.h"
#include "nodes/enrich/lookup/answer.h"
#include "nodes/enrich/lookup/fetch_policy.h"
#include "runtime/run/memory_budget.h"

#include <condition_variable>
#include <list>

namespace rowflow {

/// The answers that a Lookup has had in this run, hits and misses alike. Any thread may use it.
/// Past the policy's size, expired answers leave first and then the least recently used.
/// The keys given to it are distinct, and none is NULL.
class AnswerCache {
public:
    using Source = std::function<Answers(const Keys&)>;

    /// With a `budget` it is also held to a share of that.
    explicit AnswerCache(const FetchPolicy& policy, MemoryBudget* budget = nullptr)
        : capacity_(policy.cacheSize),
          share_(budget ? std::make_unique<MemoryShare>(*budget) : nullptr), ttls_{policy.hitTtl,
                                                                                   policy.missTtl} {}

    /// Asks `source` for the keys that are not here and that no other thread is asking for, and waits for
    /// the rest.
    Answers find(const Keys& keys, const Source& source);

    /// Sets the answers that are here, and gives the rows of the other keys.
    RowList recall(const Keys& keys, Column& answers);
    void remember(const Keys& keys, const Column& answers);
    void clear();

    size_t bytes() {
        const std::lock_guard lock(mutex_);
        return bytes_;
    }

private:
    using Clock = std::chrono::steady_clock;
    struct Entry;
    using Entries = std::list<Entry>;

    struct Expiry {
        Clock::time_point at;
        Entries::iterator entry;
    };

    struct Entry {
        /// The key, then the answer unless that is large.
        std::string bytes;
        size_t keySize;
        /// Those who use a large answer share it. It is followed by `textPadding`.
        std::shared_ptr<const std::string> large;
        /// Only where its kind of answer expires.
        std::list<Expiry>::iterator expiry;

        std::string_view key() const { return std::string_view(bytes).substr(0, keySize); }
        std::string_view answer() const {
            return large ? std::string_view(*large).substr(0, large->size() - textPadding)
                         : std::string_view(bytes).substr(keySize);
        }
        /// With its list node, its place in the index and the overhead of the heap.
        size_t memory() const { return keySize + answer().size() + 176; }
        size_t kind() const { return answer().empty() ? 1 : 0; }
    };

    struct KeyHash {
        using is_avalanching = void;
        size_t operator()(std::string_view key) const { return hashKey(key); }
    };

    void use(Entries::iterator entry, Column& answers, size_t row);
    void add(const Keys& keys, const Column& answers);
    void remove(Entries::iterator entry);
    void removeExpired();
    void fitBudget();

    size_t capacity_;
    std::unique_ptr<MemoryShare> share_;
    size_t bytes_ = 0;
    /// Memory has run out, so the order of use matters from now on.
    bool isShort_ = false;
    /// For hits and for misses.
    std::array<std::chrono::milliseconds, 2> ttls_;
    std::array<std::list<Expiry>, 2> expiries_;

    std::mutex mutex_;
    std::condition_variable published_;
    /// The most recently used first.
    Entries entries_;
    /// A key that is being asked for has the list's end.
    boost::unordered_flat_map<std::string_view, Entries::iterator, KeyHash> index_;
};

struct DistinctRows {
    /// The first row of each key that is not NULL.
    RowList rows;
    /// For every row, the position of its key in `rows`, or `noRow`.
    RowList positions;
};

DistinctRows distinctRows(const Keys& keys);

/// An answer for each row. `source` is asked once for each key that is not NULL, and that `cache`, which may
/// be null, does not have.
Answers answersByDistinctKey(const Keys& keys, AnswerCache* cache, const AnswerCache::Source& source);

}
