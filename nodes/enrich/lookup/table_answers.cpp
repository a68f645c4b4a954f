#include "nodes/enrich/lookup/table_answers.h"

#include "nodes/enrich/lookup/answer_cache.h"
#include "runtime/tables/table_scan.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using Strategy = FetchPolicy::Strategy;

/// Ends a load that would pass the memory limit, where asking by key will do instead.
struct TooLargeToLoad {};

/// A NULL key is a miss whatever the back end does.
Answers outage(const Keys& keys, const BackendError& error) {
    Answers answers = makeAnswers(keys.hashes.size(), AnswerKind::Backend, error.what());
    for (size_t row = 0; row < answers->size(); ++row) {
        if (keys.bytes->isNull(row))
            answers->texts()[row] = {};
    }
    return answers;
}

}

/// `auto` asks for keys until they have cost an eighth of a load, and then loads the table if the rest of
/// the input would cost more at that rate. Where the size of the input is unknown it loads once the keys have
/// cost as much, which is never worse than twice the best choice.
bool TableAnswers::isLoadDue(std::optional<uint64_t> expectedRows) const {
    const Table& table = *lookup_.table;
    if (lookup_.keyColumns.empty() || policy_.strategy != Strategy::Auto)
        return lookup_.keyColumns.empty() || (policy_.strategy == Strategy::Preload && !lookup_.preloaded);
    constexpr uint64_t searchesPerLoad = 3;
    constexpr uint64_t rowsIfUnknown = 1'000'000;
    constexpr uint64_t leastBytesPerRow = 32;
    const uint64_t tableRows = table.estimatedRows().value_or(rowsIfUnknown);
    const uint64_t inputRows = expectedRows.value_or(0);
    if (!table.canScan() || std::min(policy_.hitTtl, policy_.missTtl) < FetchPolicy::forEver ||
        tableRows > share_.room() / leastBytesPerRow || (expectedRows && inputRows <= keysPerRequest()))
        return false;
    if (table.concurrency() == 0 && !table.isIndexedBy(lookup_.keyColumns))
        return std::max(requests_.load(), inputRows / keysPerRequest()) >= searchesPerLoad;
    const uint64_t spent = keysFetched_ * table.costOfKey();
    // With a store, most of the input may never get as far as the table.
    if (!expectedRows || !lookup_.identity.store.name.empty() || rowsSeen_ > 2 * inputRows)
        return spent > tableRows;
    // Even with few distinct keys, passing this many rows through the cache costs more than loading.
    constexpr uint64_t rowsPerLoadedRow = 4;
    constexpr uint64_t trialsPerLoad = 8;
    const double shareLeft = static_cast<double>(inputRows - std::min(inputRows, rowsSeen_)) /
                             static_cast<double>(std::max<uint64_t>(rowsSeen_, 1));
    return inputRows >= tableRows * rowsPerLoadedRow ||
           (spent * trialsPerLoad > tableRows &&
            static_cast<double>(spent) * shareLeft > static_cast<double>(tableRows));
}

Answers TableAnswers::fromLoadedTable(const Keys& keys, std::optional<uint64_t> expectedRows) {
    std::unique_lock lock(mutex_);
    if (!loaded_ && (isTooLarge_ || !isLoadDue(expectedRows))) {
        rowsSeen_ += keys.hashes.size();
        return nullptr;
    }
    // Where answers expire the run may be long, and an outage must not outlast its cause.
    if (loadFailure_ && policy_.hitTtl < FetchPolicy::forEver &&
        hasExpired(failedAt_, std::chrono::seconds(1)))
        loadFailure_ = nullptr;
    try {
        if (loadFailure_)
            std::rethrow_exception(loadFailure_);
        if (!loaded_ || hasExpired(loadedAt_, std::min(policy_.hitTtl, policy_.missTtl))) {
            loaded_ = load();
            loadedAt_ = Clock::now();
            answersAllKeys_ = loaded_->answersAllKeys() &&
                              std::min(policy_.hitTtl, policy_.missTtl) == FetchPolicy::forEver;
        }
    } catch (const TooLargeToLoad&) {
        isTooLarge_ = counts_.gaveUpLoading = true;
        loaded_.reset();
        share_.resize(0);
        return nullptr;
    } catch (const RunError& error) {
        if (!std::exchange(loadFailure_, std::current_exception()))
            failedAt_ = Clock::now();
        // Where `auto` chose to load, asking by key may still work, as it would have for a smaller input.
        if (!lookup_.keyColumns.empty() && policy_.strategy == Strategy::Auto)
            return nullptr;
        if (const auto* failure = dynamic_cast<const BackendError*>(&error))
            return outage(keys, *failure);
        throw;
    }
    const std::shared_ptr<const MatchTable> table = loaded_;
    lock.unlock();
    return table->answer(keys);
}

std::shared_ptr<const MatchTable> TableAnswers::load() {
    ++counts_.requests;
    share_.resize(0);
    auto table = std::make_shared<MatchTable>(lookup_);
    scanTable(*lookup_.table, lookup_.columnsRead, run_, [&](const Batch& rows) -> Completion {
        return [this, &table, chunk = table->pack(withColumns(rows, lookup_.columnsRead))] {
            table->append(chunk);
            if (share_.add(chunk.memory()))
                return;
            if (!lookup_.keyColumns.empty())
                throw TooLargeToLoad();
            counts_.passedMemoryLimit = true;
        };
    });
    table->build(run_, run_.tuning.threads);
    counts_.rowsLoaded += table->rows();
    counts_.hasLoaded = true;
    return table;
}

void TableAnswers::scanKeys(const Table& table, const std::function<void(const Keys&)>& visit) {
    ++counts_.requests;
    scanTable(table, lookup_.keyColumns, run_, [&](const Batch& rows) -> Completion {
        RowErrors errors;
        NumberSpellings spellings;
        return [&visit, keys = lookup_.equalMatcher.targetKeys(rows, errors, spellings)] { visit(keys); };
    });
}

void TableAnswers::forEachPreloadedKey(const std::function<void(const Keys&)>& visit) {
    scanKeys(*lookup_.preloaded, visit);
}

void TableAnswers::buildBloomFilter() {
    std::vector<uint64_t> hashes;
    scanKeys(*lookup_.table,
             [&](const Keys& keys) { hashes.insert(hashes.end(), keys.hashes.begin(), keys.hashes.end()); });
    BloomFilter& filter =
        bloomFilter_.emplace(policy_.bloomFilterSize > 0 ? policy_.bloomFilterSize : hashes.size());
    for (const uint64_t hash : hashes)
        filter.add(hash);
    bloomFilterAt_ = Clock::now();
}

RowList TableAnswers::worthAsking(const Keys& keys) {
    RowList rows = allRows(keys.hashes.size());
    if (!policy_.bloomFilter)
        return rows;
    const std::vector<uint64_t> hashes = lookup_.matcher.equalPartsOf(keys).hashes;
    const std::lock_guard lock(mutex_);
    if (bloomFilterFailed_)
        return rows;
    try {
        if (!bloomFilter_ || hasExpired(bloomFilterAt_, policy_.missTtl))
            buildBloomFilter();
    } catch (const RunError&) {
        // Asking for the keys themselves reports the fault, if it concerns them.
        bloomFilterFailed_ = true;
        return rows;
    }
    counts_.keysFiltered +=
        std::erase_if(rows, [&](uint32_t row) { return !bloomFilter_->mayContain(hashes[row]); });
    return rows;
}

size_t TableAnswers::keysPerRequest() const {
    return policy_.strategy == Strategy::PerKey ? 1
                                                : lookup_.table->mostKeysPerFetch(lookup_.keyColumns.size());
}

TableAnswers::Request TableAnswers::start(const Keys& keys) {
    Keys equal = lookup_.matcher.equalPartsOf(keys);
    if (lookup_.hasRanges())
        equal = equal.taken(distinctRows(equal).rows);
    ++requests_;
    ++counts_.requests;
    keysFetched_ += equal.hashes.size();
    counts_.keysFetched += equal.hashes.size();
    const Batch asked = lookup_.equalMatcher.standardKeys(equal);
    const Table& table = *lookup_.table;
    if (table.concurrency() > 0)
        return {keys,
                table.startFetch(lookup_.keyColumns, asked, lookup_.columnsRead, unwanted_.get_token())};
    return {keys, std::async(std::launch::deferred, [this, &table, asked] {
                return table.fetch(lookup_.keyColumns, asked, lookup_.columnsRead, run_);
            })};
}

Answers TableAnswers::finish(Request& request) {
    do
        run_.throwIfStopping();
    while (request.candidates.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
    auto table = std::make_shared<MatchTable>(lookup_);
    try {
        for (const Batch& candidates : request.candidates.get()) {
            if (candidates.rows > 0)
                table->append(table->pack(candidates));
        }
    } catch (const BackendError& error) {
        return outage(request.keys, error);
    }
    table->build(run_, 1);
    return table->answer(request.keys);
}

Answers TableAnswers::fetch(const Keys& keys) {
    const RowList wanted = worthAsking(keys);
    const size_t perRequest = keysPerRequest();
    const auto rowsFrom = [&](size_t first) {
        return std::span(wanted).subspan(first, std::min(perRequest, wanted.size() - first));
    };
    Answers answers = makeAnswers(keys.hashes.size());
    std::deque<Request> underWay;
    for (size_t started = 0, finished = 0; finished < wanted.size(); finished += perRequest) {
        for (; started < wanted.size() && underWay.size() <= lookup_.table->concurrency() * 2;
             started += perRequest)
            underWay.push_back(start(keys.taken(rowsFrom(started))));
        const Answers fetched = finish(underWay.front());
        underWay.pop_front();
        if (policy_.stopsAtOutage && isBackendError(fetched->texts()[0])) {
            scatter(*answers, *repeat(*fetched, wanted.size() - finished),
                    std::span(wanted).subspan(finished));
            break;
        }
        scatter(*answers, *fetched, rowsFrom(finished));
    }
    return answers;
}

}
