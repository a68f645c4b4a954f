#pragma once

#include "nodes/enrich/compare/compare_plan.h"

namespace rowflow {

/// What a Compare has found so far. Any thread may add to it.
struct CompareCounts {
    explicit CompareCounts(size_t columns) : changedCells(columns), respelledCodes(columns) {}

    /// For its OperatorReport, in a form whose numbers add up over the tasks of a cluster.
    Json details(const ComparePlan& plan) const;

    std::atomic<uint64_t> added = 0;
    std::atomic<uint64_t> removed = 0;
    std::atomic<uint64_t> changed = 0;
    std::atomic<uint64_t> same = 0;
    // For each compared column.
    std::vector<std::atomic<uint64_t>> changedCells;
    std::vector<std::atomic<uint64_t>> respelledCodes;
};

// Both from those details.
std::string compareSummary(const Json& details);
std::vector<std::string> countedCompareWarnings(const Json& details);

/// In quotes and with commas, and no more than a reader can take in.
std::string listOfNames(const std::vector<std::string>& names);

}
