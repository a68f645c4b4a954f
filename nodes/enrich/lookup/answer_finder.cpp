#include "nodes/enrich/lookup/answer_finder.h"

#include "runtime/run/result_cache.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// Asks `step` about the keys at `rows` only. It gives the positions that it leaves open, and so does this.
RowList narrow(const Keys& keys, Column& answers, const RowList& rows,
               const std::function<RowList(const Keys&, Column&)>& step) {
    if (rows.empty())
        return rows;
    const Answers found = makeAnswers(rows.size());
    RowList open = step(keys.taken(rows), *found);
    scatter(answers, *found, rows);
    std::ranges::transform(open, open.begin(), [&](uint32_t position) { return rows[position]; });
    return open;
}

}

AnswerFinder::AnswerFinder(std::shared_ptr<const LookupTable> lookup, const FetchPolicy& policy,
                           const RunContext& run, FetchCounts& counts)
    : lookup_(std::move(lookup)), counts_(counts), table_(*lookup_, policy, run, counts) {
    const SavedAnswers::Place& identity = lookup_->identity;
    if (!identity.store.name.empty())
        saved_ = std::make_unique<SavedAnswers>(identity, run);
    const bool remembersPreviews = run.resultCache && !lookup_->isLocal;
    keepsAnswers_ = saved_ || remembersPreviews;
    if (remembersPreviews) {
        const Fingerprint key = fingerprintOf({"answers", SavedAnswers::scopeOf(identity)});
        cache_ = run.resultCache->get<AnswerCache>(
            key, [] { return std::make_shared<AnswerCache>(FetchPolicy(Json())); });
        // Counts what earlier previews have added.
        run.resultCache->resize(key, cache_->bytes());
    } else if (policy.cacheWithinRun) {
        cache_ = std::make_shared<AnswerCache>(policy, &run.memory);
    }
    // A preview has too few rows to gain from it.
    hasPreloaded_ = !lookup_->preloaded || run.dryRun;
}

Answers AnswerFinder::find(const Keys& keys, std::optional<uint64_t> expectedRows) {
    if (Answers loaded = keepsAnswers_ ? nullptr : table_.fromLoadedTable(keys, expectedRows))
        return loaded;
    preload();
    return findDistinct(keys, expectedRows);
}

Answers AnswerFinder::findDistinct(const Keys& keys, std::optional<uint64_t> expectedRows) {
    const auto uncached = [&](const Keys& wanted) {
        Answers answers = makeAnswers(wanted.hashes.size());
        narrow(wanted, *answers, recallSaved(wanted, *answers), [&](const Keys& asked, Column& found) {
            Answers fetched = keepsAnswers_ ? table_.fromLoadedTable(asked, expectedRows) : nullptr;
            if (!fetched)
                fetched = table_.fetch(asked);
            if (saved_)
                saved_->remember(asked, *fetched);
            scatter(found, *fetched, allRows(found.size()));
            return RowList();
        });
        return answers;
    };
    return answersByDistinctKey(keys, cache_.get(), uncached);
}

RowList AnswerFinder::recallSaved(const Keys& keys, Column& answers) {
    RowList open = saved_ ? saved_->recall(keys, answers) : allRows(answers.size());
    counts_.keysFromStore += answers.size() - open.size();
    return open;
}

RowList AnswerFinder::recall(const Keys& keys, Column& answers, std::optional<uint64_t> expectedRows) {
    preload();
    RowList open = cache_ ? cache_->recall(keys, answers) : allRows(answers.size());
    open = narrow(keys, answers, open, [&](const Keys& wanted, Column& found) {
        RowList unsaved = recallSaved(wanted, found);
        if (const RowList saved = otherRows(unsaved, found.size()); cache_ && !saved.empty())
            cache_->remember(wanted.taken(saved), *take(found, saved));
        return unsaved;
    });
    return narrow(keys, answers, open, [&](const Keys& wanted, Column& found) {
        const Answers loaded = table_.fromLoadedTable(wanted, expectedRows);
        if (!loaded)
            return table_.worthAsking(wanted);
        if (keepsAnswers_)
            remember(wanted, *loaded);
        scatter(found, *loaded, allRows(found.size()));
        return RowList();
    });
}

void AnswerFinder::remember(const Keys& keys, const Column& answers) {
    if (cache_)
        cache_->remember(keys, answers);
    if (saved_)
        saved_->remember(keys, answers);
}

/// The filter chooses only keys. All the rows of each are then fetched, so no answer can change.
void AnswerFinder::preload() {
    const std::lock_guard lock(preloadMutex_);
    if (std::exchange(hasPreloaded_, true))
        return;
    std::vector<Keys> chosen;
    try {
        table_.forEachPreloadedKey([&](const Keys& keys) { chosen.push_back(keys); });
    } catch (const BackendError&) {
        // Asking for the rows' own keys reports the outage, if it lasts.
        return;
    }
    for (const Keys& keys : chosen)
        findDistinct(keys, 0);
}

}
