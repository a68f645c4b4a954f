#include "nodes/lookup/table_answers.h"

#include "runtime/columns/convert.h"
#include "runtime/run/in_order.h"

#include <unistd.h>

namespace rowflow {
namespace {

using Strategy = LookupPlan::Strategy;

/// A rough bound on the rows that `auto` loads: a quarter of the machine's memory, at 64 bytes a cell.
uint64_t mostRowsToLoad(size_t columns) {
    return static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE) / 4 /
           (64 * (columns + 1));
}

/// The table has no `error` port, and skipping a row of it could turn a match into a miss.
void failOnRowErrors(const RowErrors& errors, std::string_view context) {
    if (!errors.empty())
        throw RunError("{}{}", context, errors.inRowOrder().front().message);
}

/// Runs `step` on the rows of each stretch of the table, and then what it gives, in order.
void scanInParallel(const Table& table, const std::vector<size_t>& columns, const RunContext& run,
                    const std::function<Completion(const Batch&)>& step) {
    const std::unique_ptr<Scan> scan = table.scan(columns, run);
    runInOrder(run.tuning.threads, [&]() -> Work {
        run.throwIfStopping();
        Scan::Task read = scan->next();
        if (!read)
            return {};
        return [&step, read = std::move(read)](const auto&) {
            const ScanResult result = read();
            Completion completion = result.rows.rows > 0 ? step(result.rows) : nullptr;
            failOnRowErrors(result.errors, "");
            return completion;
        };
    });
}

}

TableAnswers::TableAnswers(const LookupPlan& plan, const RunContext& run) : plan_(plan), run_(run) {
    std::set<size_t> columns(plan.chooser.storedColumns().begin(), plan.chooser.storedColumns().end());
    for (const KeyPart& part : plan.matcher.parts())
        std::ranges::copy(part.target->columnsUsed(), std::inserter(columns, columns.end()));
    columns_.assign(columns.begin(), columns.end());
}

bool TableAnswers::loadIfDue(std::optional<uint64_t> expectedRows) {
    if (!isLoaded_ && isLoadDue(expectedRows))
        once(isLoaded_, [this] { load(); });
    return isLoaded_;
}

/// `auto` loads the table once its keys have cost as much as that would, which is never worse than twice
/// the best choice; or at once, where the size of the input shows that it will come to that.
bool TableAnswers::isLoadDue(std::optional<uint64_t> expectedRows) const {
    if (plan_.keyColumns.empty() || plan_.strategy != Strategy::Auto)
        return plan_.keyColumns.empty() || plan_.strategy == Strategy::Preload;
    // Costs in units of loading one row.
    constexpr uint64_t perIndexedKey = 8;
    constexpr uint64_t rowsSearchedPerUnit = 3;
    constexpr uint64_t rowsIfUnknown = 1'000'000;
    const uint64_t tableRows = plan_.table->estimatedRows().value_or(rowsIfUnknown);
    const uint64_t keysPerRequest = plan_.table->mostKeysPerFetch(plan_.keyColumns.size());
    if (tableRows > mostRowsToLoad(columns_.size()) ||
        expectedRows.value_or(keysPerRequest + 1) <= keysPerRequest)
        return false;
    if (!plan_.table->isIndexedBy(plan_.keyColumns))
        return std::max(requests_.load(), expectedRows.value_or(0) / keysPerRequest) >= rowsSearchedPerUnit;
    // With a store, most of the input may never get as far as the table.
    const bool inputIsLarger = !plan_.savedAnswers && expectedRows.value_or(0) >= tableRows / 2;
    return inputIsLarger || keysFetched_ * perIndexedKey > tableRows;
}

void TableAnswers::once(std::atomic<bool>& done, const std::function<void()>& step) {
    const std::lock_guard lock(onceMutex_);
    try {
        if (!done && !failure_)
            step();
    } catch (...) {
        failure_ = std::current_exception();
    }
    if (failure_)
        std::rethrow_exception(failure_);
    done = true;
}

void TableAnswers::load() {
    ++requests_;
    auto table = std::make_shared<RowTable>(plan_.matcher);
    scanInParallel(*plan_.table, columns_, run_, [&](const Batch& rows) -> Completion {
        return [&table, chunk = pack(*table, rows)] { table->append(chunk); };
    });
    finishTable(*table, run_.tuning.threads);
    loaded_ = std::move(table);
}

void TableAnswers::buildBloomFilter() {
    ++requests_;
    std::vector<uint64_t> hashes;
    scanInParallel(*plan_.table, plan_.keyColumns, run_, [&](const Batch& rows) -> Completion {
        RowErrors errors;
        NumberSpellings spellings;
        return
            [&hashes,
             more =
                 plan_.matcher.targetKeys(inTableLayout(rows, plan_.keyColumns), errors, spellings).hashes] {
                hashes.insert(hashes.end(), more.begin(), more.end());
            };
    });
    bloomFilter_ = BloomFilter(plan_.bloomFilterSize > 0 ? plan_.bloomFilterSize : hashes.size());
    for (const uint64_t hash : hashes)
        bloomFilter_.add(hash);
}

Answers TableAnswers::find(const Keys& keys) {
    if (isLoaded_)
        return answersIn(loaded_, keys);
    RowList wanted = allRows(keys.hashes.size());
    if (plan_.bloomFilter) {
        once(hasBloomFilter_, [this] { buildBloomFilter(); });
        keysFiltered_ +=
            std::erase_if(wanted, [&](uint32_t row) { return !bloomFilter_.mayContain(keys.hashes[row]); });
    }
    Answers answers = makeAnswers(keys.hashes.size());
    const size_t perRequest =
        plan_.strategy == Strategy::PerKey ? 1 : plan_.table->mostKeysPerFetch(plan_.keyColumns.size());
    for (size_t first = 0; first < wanted.size(); first += perRequest) {
        run_.throwIfStopping();
        const auto rows = std::span(wanted).subspan(first, std::min(perRequest, wanted.size() - first));
        scatter(*answers, *fetch(keys.taken(rows)), rows);
    }
    return answers;
}

Answers TableAnswers::fetch(const Keys& keys) {
    ++requests_;
    keysFetched_ += keys.hashes.size();
    auto table = std::make_shared<RowTable>(plan_.matcher);
    for (const Batch& candidates :
         plan_.table->fetch(plan_.keyColumns, plan_.matcher.standardKeys(keys), columns_, run_))
        table->append(pack(*table, candidates));
    finishTable(*table, 1);
    return answersIn(table, keys);
}

Answers TableAnswers::answersIn(const std::shared_ptr<const RowTable>& table, const Keys& keys) const {
    const std::vector<StoredRow> found = table->find(keys);
    Answers answers = makeColumn({Type::Bytes}, found.size());
    answers->hold(table);
    std::ranges::transform(found, answers->texts(),
                           [](StoredRow row) { return row ? row.cells() : std::string_view(); });
    return answers;
}

Batch TableAnswers::inTableLayout(const Batch& rows, const std::vector<size_t>& columns) const {
    Batch placed{std::vector<ColumnPtr>(plan_.table->schema().size()), rows.rows};
    for (size_t index = 0; index < columns.size(); ++index)
        placed.columns[columns[index]] = rows.columns[index];
    return placed;
}

RowTable::Chunk TableAnswers::pack(RowTable& table, const Batch& candidates) const {
    const Batch rows = inTableLayout(candidates, columns_);
    std::vector<ColumnPtr> cells = withColumns(rows, plan_.chooser.storedColumns()).columns;
    // Packed, this empty text is the AnswerKind::One that makes the row an answer.
    cells.insert(cells.begin(), makeAnswers(rows.rows));
    RowErrors errors;
    const RowTable::Chunk chunk = table.pack(rows, std::move(cells), errors);
    failOnRowErrors(errors, fmt::format("a key in {}: ", plan_.table->title()));
    return chunk;
}

void TableAnswers::finishTable(RowTable& table, unsigned threads) const {
    table.build(run_, threads);
    table.settleRepeats(run_, [this](StoredRow last) { return plan_.chooser.choose(last); });
}

void TableAnswers::report(Json& details) const {
    const bool loads = isLoaded_ || plan_.keyColumns.empty() || plan_.strategy == Strategy::Preload;
    details.set("keysFetched", keysFetched_.load());
    details.set("requests", requests_.load());
    details.set("strategy", loads ? "preload" : plan_.strategy == Strategy::PerKey ? "perKey" : "batch");
    if (isLoaded_)
        details.set("rowsLoaded", loaded_->rows());
    if (hasBloomFilter_)
        details.set("keysFiltered", keysFiltered_.load());
}

}
