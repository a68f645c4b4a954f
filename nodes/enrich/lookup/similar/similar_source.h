#pragma once

#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/similar/similar_table.h"
#include "nodes/enrich/lookup/table_answers.h"

namespace rowflow {

/// Where a Lookup with similar keys gets its answers: its table, loaded and indexed when first needed, and
/// its cache store. Any thread may use it.
class SimilarSource {
public:
    SimilarSource(const LookupPlan& plan, const RunContext& run, FetchCounts& counts);

    /// Loaded anew once its time to live has passed. Throws RunError.
    std::shared_ptr<const SimilarTable> table();
    void unload();

    /// As in SavedAnswers, where the Lookup has a store.
    RowList recall(const Keys& keys, Column& answers);
    void remember(const Keys& keys, const Column& answers);

    /// Keeps the first of them for a warning.
    void noteStale(std::span<const Decision* const> decisions);
    void addWarnings(std::vector<std::string>& warnings) const;

private:
    const LookupPlan& plan_;
    const RunContext& run_;
    FetchCounts& counts_;
    TableAnswers rows_;
    SavedAnswers::Place place_;
    std::optional<SavedAnswers> saved_;

    mutable std::mutex mutex_;
    std::shared_ptr<const SimilarTable> table_;
    std::string staleWarning_;
};

}
