#include "nodes/enrich/lookup/answer_finder.h"

#include "connections/counted_fetch.h"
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
    : lookup_(std::move(lookup)), run_(run), counts_(counts), table_(*lookup_, policy, run, counts) {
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

bool AnswerFinder::answersAllKeys() const {
    const std::shared_ptr<const MatchTable> loaded = table_.loadedTable();
    return !keepsAnswers_ && loaded && loaded->answersAllKeys();
}

void AnswerFinder::allowSpilling(std::function<void()> spill) {
    if (keepsAnswers_)
        return;
    table_.allowSpilling([this, spill = std::move(spill)] {
        if (cache_)
            cache_->clear();
        spill();
    });
}

void AnswerFinder::freeMemory() {
    table_.unload();
    if (cache_ && !keepsAnswers_)
        cache_->clear();
}

Answers AnswerFinder::find(const Batch& rows, RowErrors& errors, std::optional<uint64_t> expectedRows,
                           const LookupMemoryPtr& memory) {
    if (const std::shared_ptr<const MatchTable> loaded = table_.loadedTable();
        loaded && !keepsAnswers_ && run_.tuning.rewrites)
        return loaded->answer(rows, errors, memory);
    const Keys keys = lookup_->matcher.probeKeys(rows, errors);
    if (Answers loaded = keepsAnswers_ ? nullptr : table_.fromLoadedTable(keys, expectedRows, memory))
        return loaded;
    preload();
    return findDistinct(keys, expectedRows, memory);
}

Answers AnswerFinder::findDistinct(const Keys& keys, std::optional<uint64_t> expectedRows,
                                   const LookupMemoryPtr& memory) {
    const auto uncached = [&](const Keys& wanted) {
        Answers answers = makeAnswers(wanted.hashes.size());
        narrow(wanted, *answers, recallSaved(wanted, *answers), [&](const Keys& asked, Column& found) {
            Answers fetched = keepsAnswers_ ? table_.fromLoadedTable(asked, expectedRows, memory) : nullptr;
            if (!fetched)
                fetched = table_.fetch(asked, memory);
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
    const auto memory = std::make_shared<LookupMemory>(run_.memory, LookupMemory::bytesOfBatch);
    try {
        std::vector<Keys> chosen;
        table_.forEachPreloadedKey([&](const Keys& keys) {
            memory->take(bytesOfCells({{keys.bytes}, keys.hashes.size()}));
            chosen.push_back(keys);
        });
        for (const Keys& keys : chosen)
            findDistinct(keys, 0, std::make_shared<LookupMemory>(run_.memory, LookupMemory::bytesOfBatch));
    } catch (const RunError&) {
        // Asking for the rows' own keys reports the fault, if it concerns them.
        return;
    } catch (const OutOfRoom&) {
        // The cache would forget them anyway.
        return;
    }
}

}
