#pragma once

#include "nodes/cache/saved_answers.h"
#include "nodes/lookup/match_chooser.h"
#include "nodes/matching/merge.h"

namespace rowflow {

/// What a Lookup decided while binding.
struct LookupPlan {
    enum class Strategy : uint8_t { Auto, Batch, Preload, PerKey };
    enum class OnMiss : uint8_t { Emit, Drop, Error };

    TablePtr table;
    KeyMatcher matcher;
    FetchedFields fields;
    MatchChooser chooser;
    Merge merge;
    /// The table's column for each part of the key; empty where it cannot be asked by key.
    std::vector<size_t> keyColumns;

    Strategy strategy;
    OnMiss onMiss;
    bool cacheWithinRun;
    /// 0 for no bound.
    size_t cacheSize;
    bool bloomFilter;
    /// 0 to size it from the table.
    size_t bloomFilterSize;
    /// Where answers outlive the run.
    std::optional<SavedAnswers::Place> savedAnswers;
};

std::unique_ptr<Operator> startLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run);

}
