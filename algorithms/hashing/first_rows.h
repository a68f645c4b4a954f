#pragma once

#include "algorithms/hashing/first_spellings.h"
#include "algorithms/sorting/row_sorter.h"

#include <deque>

namespace rowflow {

/// Chooses one row for each key: the first, or the first of those with the least rank. Where that cannot be
/// told yet, because of ranks or because the keys no longer fit in memory, a row gets a candidate.
class FirstRows {
public:
    /// What an Int column of marks holds besides candidates, which count from 0.
    static constexpr int64_t chosen = -1;
    static constexpr int64_t rejected = -2;

    explicit FirstRows(const RunContext& run)
        : run_(run), keys_(std::make_unique<KeySet>(run.memory)), leftOut_(run) {}

    /// For the batches in order, one at a time. `ranks` are sort keys, or null for all batches.
    ColumnPtr markRows(const Keys& keys, const ColumnPtr& ranks);
    /// Whether rows without ranks may get candidates from now on.
    bool hasSpilled() const { return keys_->isClosed(); }

    /// After the last batch.
    void settle();
    /// For a candidate, only once settled.
    bool isChosen(int64_t mark) const { return mark == chosen || (mark >= 0 && winners_[mark]); }

    /// The first row whose spellings clash with those of its key's first row. For use in turn; final once
    /// settled.
    const std::optional<SpellingClash>& clash() const { return clash_; }
    /// The candidate of that row, or a number that no mark has. From any thread.
    int64_t candidateOfClash() const { return candidateOfClash_; }

private:
    struct Leader {
        std::string rank;
        int64_t candidate;
    };

    int64_t addCandidate(bool wins) {
        winners_.push_back(wins);
        return static_cast<int64_t>(winners_.size() - 1);
    }

    void noteClash(int64_t candidate, const SpellingClash& clash);

    const RunContext& run_;
    std::unique_ptr<KeySet> keys_;
    std::deque<Leader> leaders_;
    size_t rankBytes_ = 0;
    RowSorter leftOut_;
    std::vector<bool> winners_;
    FirstSpellings spellings_;
    std::optional<SpellingClash> clash_;
    std::atomic<int64_t> candidateOfClash_ = INT64_MAX;
};

}
