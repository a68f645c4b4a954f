#include "nodes/enrich/lookup/similar/similar_source.h"

#include "algorithms/similarity/model.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

namespace rowflow {

SimilarSource::SimilarSource(const LookupPlan& plan, const RunContext& run, FetchCounts& counts)
    : plan_(plan), run_(run), counts_(counts), rows_(*plan.table, plan.policy, run, counts),
      place_(plan.table->identity) {
    if (!plan.hasStore)
        return;
    const SimilarPolicy& policy = *plan.similar;
    place_.shape.items().push_back(Json::array(
        {similarityVersion, policy.minConfidence, policy.learnsFromKeys, policy.digestOfDecisions}));
    place_.layout.columns.push_back({"lookup_confidence", {Type::Float}});
    saved_.emplace(place_, run);
}

std::shared_ptr<const SimilarTable> SimilarSource::table() {
    const std::lock_guard lock(mutex_);
    if (std::shared_ptr<const MatchTable> rows = rows_.wholeTable(); !table_ || table_->rows() != rows) {
        table_.reset();
        table_ = std::make_shared<SimilarTable>(*plan_.table, std::move(rows), run_);
        if (!table_->fitsMemory())
            counts_.passedMemoryLimit = true;
    }
    return table_;
}

void SimilarSource::unload() {
    const std::lock_guard lock(mutex_);
    table_.reset();
    rows_.unload();
}

RowList SimilarSource::recall(const Keys& keys, Column& answers) {
    RowList open = saved_ ? saved_->recall(keys, answers) : allRows(answers.size());
    counts_.keysFromStore += answers.size() - open.size();
    return open;
}

void SimilarSource::remember(const Keys& keys, const Column& answers) {
    if (saved_ && answers.size() > 0)
        saved_->remember(keys, answers);
}

void SimilarSource::noteStale(std::span<const Decision* const> decisions) {
    const std::lock_guard lock(mutex_);
    if (!decisions.empty() && staleWarning_.empty())
        staleWarning_ = fmt::format(
            "{} lacks the accepted candidate of {}, such as {} for {}. The scores decide for such keys.",
            plan_.tableTitle, countOf(decisions.size(), "decision"), inQuotes(decisions.front()->candidate),
            inQuotes(decisions.front()->key));
}

void SimilarSource::addWarnings(std::vector<std::string>& warnings) const {
    const std::lock_guard lock(mutex_);
    if (!staleWarning_.empty())
        warnings.push_back(staleWarning_);
}

}
