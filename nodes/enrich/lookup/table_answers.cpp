#include "nodes/enrich/lookup/table_answers.h"

#include "nodes/enrich/lookup/answer_cache.h"
#include "runtime/tables/table_scan.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using Strategy = FetchPolicy::Strategy;

/// Where the back end is down, a NULL key is still a miss.
Answers answersForFailedLoad(const Keys& keys, const RunError& error) {
    Answers answers = failedAnswers(keys.hashes.size(), error);
    for (size_t row = 0; row < answers->size(); ++row) {
        if (keys.bytes->isNull(row) && kindOf(answers->texts()[row]) == AnswerKind::Backend)
            answers->texts()[row] = {};
    }
    return answers;
}

}

uint64_t TableAnswers::tableRows() const {
    constexpr uint64_t rowsIfUnknown = 1'000'000;
    return lookup_.table->estimatedRows().value_or(rowsIfUnknown);
}

/// `auto` asks for keys until they have cost an eighth of a load, and then loads the table if the rest of
/// the input would cost more at that rate. Where the size of the input is unknown it loads once the keys have
/// cost as much, which is never worse than twice the best choice.
bool TableAnswers::isLoadDue(std::optional<uint64_t> expectedRows) const {
    const Table& table = *lookup_.table;
    if (mustLoad() || policy_.strategy != Strategy::Auto)
        return mustLoad() || wantsPreload();
    constexpr uint64_t searchesPerLoad = 3;
    const uint64_t tableRows = this->tableRows();
    const uint64_t inputRows = expectedRows.value_or(0);
    if (!table.canScan() || expires())
        return false;
    // Where keys have many rows each, even a short input may fetch them again and again.
    if (rowsFetched_ > tableRows && rowsFetched_ > keysFetched_ * table.costOfKey())
        return true;
    if (expectedRows && inputRows <= keysPerRequest())
        return false;
    if (table.concurrency() == 0 && !table.isIndexedBy(lookup_.keyColumns))
        return std::max(requests_.load(), inputRows / keysPerRequest()) >= searchesPerLoad;
    const uint64_t spent = std::max(keysFetched_ * table.costOfKey(), rowsFetched_.load());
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

/// Spilling costs a few scans, and holds up all rows until the last has come.
bool TableAnswers::isSpillCheaper() const {
    constexpr uint64_t scansPerSpill = 3;
    return mustLoad() || wantsPreload() || !lookup_.table->isIndexedBy(lookup_.keyColumns) ||
           rowsFetched_ > scansPerSpill * tableRows();
}

Answers TableAnswers::fromLoadedTable(const Keys& keys, std::optional<uint64_t> expectedRows,
                                      const LookupMemoryPtr& memory) {
    std::unique_lock lock(mutex_);
    if (hasSpilled_ && mustLoad())
        throw OutOfRoom();
    if (!loaded_ && (hasSpilled_ || !isLoadDue(expectedRows))) {
        rowsSeen_ += keys.hashes.size();
        return nullptr;
    }
    try {
        refresh();
    } catch (const RunError& error) {
        // Where `auto` chose to load, asking by key may still work, as it would have for a smaller input.
        return mustLoad() || wantsPreload() ? answersForFailedLoad(keys, error) : nullptr;
    }
    if (hasSpilled_ && memory)
        throw OutOfRoom();
    const std::shared_ptr<const MatchTable> table = loaded_;
    lock.unlock();
    return table ? table->answer(keys, memory) : nullptr;
}

/// Reads it if it has not been read, or has expired. Throws RunError.
void TableAnswers::refresh() {
    // Where answers expire the run may be long, and an outage must not outlast its cause.
    if (loadFailure_ && policy_.hitTtl < FetchPolicy::forEver &&
        hasExpired(failedAt_, std::chrono::seconds(1)))
        loadFailure_ = nullptr;
    try {
        if (loadFailure_)
            std::rethrow_exception(loadFailure_);
        if (!loaded_ || hasExpired(loadedAt_, std::min(policy_.hitTtl, policy_.missTtl)))
            readTable();
    } catch (const RunError&) {
        if (!std::exchange(loadFailure_, std::current_exception()))
            failedAt_ = Clock::now();
        throw;
    }
}

std::shared_ptr<const MatchTable> TableAnswers::wholeTable() {
    const std::lock_guard lock(mutex_);
    refresh();
    return loaded_;
}

void TableAnswers::readNow() {
    const std::lock_guard lock(mutex_);
    readTable();
}

/// Loads it, or has it spilled, or leaves it to be asked by key.
void TableAnswers::readTable() {
    loaded_.reset();
    if (!isTooLarge_ && load())
        return;
    if (maySpill() && isSpillCheaper())
        spill();
}

/// False if it does not fit.
bool TableAnswers::load() {
    constexpr uint64_t leastBytesPerRow = 32;
    const bool hasNoOtherWay = mustLoad() && !maySpill();
    const auto memory = std::make_shared<LookupMemory>(run_.memory, hasNoOtherWay ? UINT64_MAX : 0);
    if (!mustLoad() && !wantsPreload() && tableRows() > memory->room() / leastBytesPerRow)
        return false;
    ++counts_.requests;
    const auto table = std::make_shared<MatchTable>(lookup_, run_, memory);
    // Whether `preload` meets a damaged row must not depend on the memory limit.
    const bool readsAllRows = wantsPreload() && !maySpill();
    bool fits = true;
    try {
        scanTable(*lookup_.table, lookup_.columnsRead, run_, [&](const Batch& rows) -> Completion {
            return [&, chunk = table->pack(withColumns(rows, lookup_.columnsRead))] {
                fits = fits && !(readsAllRows && !hasNoOtherWay && chunk.memory() >= memory->room());
                if (fits)
                    table->append(chunk);
            };
        });
        if (fits)
            table->build(run_.tuning.threads);
    } catch (const OutOfRoom&) {
        fits = false;
    }
    if (!fits) {
        isTooLarge_ = counts_.gaveUpLoading = true;
        return false;
    }
    if (memory->hasPassedLimit())
        counts_.passedMemoryLimit = true;
    counts_.rowsLoaded += table->rows();
    counts_.hasLoaded = true;
    loaded_ = table;
    loadedAt_ = Clock::now();
    isLoadedForGood_ = !expires();
    return true;
}

void TableAnswers::spill() {
    ++counts_.requests;
    spill_();
    hasSpilled_ = true;
}

void TableAnswers::spillIfCheaper(bool isOneKey) {
    const std::lock_guard lock(mutex_);
    try {
        if (maySpill() && !loaded_ && !loadFailure_ && (isOneKey || isSpillCheaper()))
            spill();
    } catch (const RunError&) {
        // Asking for the keys themselves reports the fault, if it concerns them.
        loadFailure_ = std::current_exception();
    }
}

void TableAnswers::unload() {
    const std::lock_guard lock(mutex_);
    isLoadedForGood_ = false;
    loaded_.reset();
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
    LookupMemory& memory = bloomFilterMemory_.emplace(run_.memory, LookupMemory::bytesOfBatch);
    std::deque<uint64_t> hashes;
    scanKeys(*lookup_.table, [&](const Keys& keys) {
        memory.take(keys.hashes.size() * sizeof(uint64_t));
        hashes.insert(hashes.end(), keys.hashes.begin(), keys.hashes.end());
    });
    const size_t size = policy_.bloomFilterSize > 0 ? policy_.bloomFilterSize : hashes.size();
    memory.take(size * BloomFilter::bitsPerKey / 8);
    memory.release(hashes.size() * sizeof(uint64_t));
    BloomFilter& filter = bloomFilter_.emplace(size);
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
    } catch (const OutOfRoom&) {
        bloomFilterFailed_ = true;
    }
    if (bloomFilterFailed_) {
        bloomFilter_.reset();
        bloomFilterMemory_.reset();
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

RequestWindow TableAnswers::openWindow(LookupMemoryPtr memory) {
    const auto count = [this](size_t keys) {
        ++requests_;
        ++counts_.requests;
        keysFetched_ += keys;
        counts_.keysFetched += keys;
    };
    return {lookup_, policy_, run_, count, rowsFetched_, std::move(memory)};
}

Answers TableAnswers::fetch(const Keys& keys, const LookupMemoryPtr& memory) {
    const RowList wanted = worthAsking(keys);
    const size_t perRequest = keysPerRequest();
    // Keys that differ only in their ranges ask for the same rows, so they share a request.
    const RowList numbers = lookup_.hasRanges()
                                ? distinctRows(lookup_.matcher.equalPartsOf(keys.taken(wanted))).positions
                                : allRows(wanted.size());
    std::vector<RowList> rowsOf;
    for (size_t key = 0; key < wanted.size(); ++key) {
        if (numbers[key] / perRequest == rowsOf.size())
            rowsOf.emplace_back();
        rowsOf[numbers[key] / perRequest].push_back(wanted[key]);
    }
    RequestWindow window = openWindow(memory);
    std::vector<RequestWindow::RequestPtr> requests;
    for (const RowList& rows : rowsOf) {
        requests.push_back(
            std::make_shared<RequestWindow::Request>(RequestWindow::Request{keys.taken(rows)}));
        window.add(requests.back());
    }
    while (!window.isEmpty())
        window.advance(true);
    Answers answers = makeAnswers(keys.hashes.size());
    for (size_t request = 0; request < requests.size(); ++request)
        scatter(*answers, *requests[request]->answers, rowsOf[request]);
    return answers;
}

}
