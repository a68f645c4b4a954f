#include "analysis/absent_keys.h"

#include "analysis/diagnosis_words.h"
#include "analysis/nearest_keys.h"
#include "connections/formats/csv/csv_format.h"
#include "connections/storage/output_file.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// With an apostrophe before what a spreadsheet would run as a formula.
std::string inertInSpreadsheet(const std::string& cell) {
    const std::string_view text = trimAscii(cell);
    const bool startsFormula =
        !text.empty() && std::string_view("=+-@").find(text[0]) != std::string_view::npos;
    Decimal number{};
    return startsFormula && !parseDecimal(text, {}, number) ? '\'' + cell : cell;
}

void writeCsvRows(OutputFile& file, const std::vector<KeyCells>& rows) {
    Batch batch{{}, rows.size()};
    for (size_t column = 0; !rows.empty() && column < rows.front().size(); ++column) {
        auto cells = makeColumn({Type::Text}, rows.size());
        for (size_t row = 0; row < rows.size(); ++row) {
            if (const std::optional<std::string>& cell = rows[row][column])
                cells->setText(row, inertInSpreadsheet(*cell));
            else
                cells->setNull(row);
        }
        batch.columns.push_back(std::move(cells));
    }
    if (batch.rows > 0)
        file.write(formatCsv(batch, {}).text());
}

}

size_t AbsentKeys::size() const {
    size_t count = 0;
    for (const Table& table : tables_)
        count += table.keys.size();
    return count;
}

void AbsentKeys::forEach(size_t most, const RunContext& run,
                         const std::function<void(const KeyExample&)>& visit) const {
    struct Entry {
        const Table* table;
        uint32_t key;
        NearestKey nearest;
        uint64_t rows() const { return table->probes->counts[key]; }
    };
    // A few seconds' worth.
    constexpr size_t mostPairs = 1'000'000'000;
    constexpr size_t leastThorough = 200;
    std::vector<Entry> entries;
    for (const Table& table : tables_) {
        const RowList keys = table.probes->mostFrequent(table.keys, most);
        RowList wanted = keys;
        std::erase_if(wanted,
                      [&](uint32_t key) { return std::ranges::binary_search(table.outOfRange, key); });
        const std::vector<NearestKey> nearest = nearestKeys(
            {*table.probes, wanted, table.equalParts}, {*table.targets, table.candidates, table.equalParts},
            std::max(leastThorough, mostPairs / tables_.size() / (table.candidates.size() + 1)), run);
        size_t next = 0;
        for (const uint32_t key : keys)
            entries.push_back(
                {&table, key, next < wanted.size() && wanted[next] == key ? nearest[next++] : NearestKey()});
    }
    std::stable_sort(entries.begin(), entries.end(),
                     [](const Entry& a, const Entry& b) { return a.rows() > b.rows(); });
    for (const Entry& entry : std::span(entries).first(std::min(most, entries.size()))) {
        run.throwIfStopping();
        const Table& table = *entry.table;
        KeyCells nearest =
            entry.nearest.row == noRow ? KeyCells() : table.targets->cellsAt(entry.nearest.row);
        nearest.resize(std::min(nearest.size(), table.equalParts));
        visit({table.probes->cellsAt(entry.key), entry.rows(), nearest, entry.nearest.edits,
               std::ranges::binary_search(table.outOfRange, entry.key), table.name});
    }
}

std::vector<std::string> AbsentKeys::csvHeader() const {
    std::vector<std::string> header = names_;
    header.emplace_back("rows");
    for (size_t part = 0; part < equalParts(); ++part)
        header.push_back(equalParts() == 1 ? "nearest" : "nearest " + names_[part]);
    header.insert(header.end(), {"edits", "exact"});
    if (!tables_.empty() && !tables_.front().name.empty())
        header.emplace_back("table");
    makeNamesUnique(header);
    return header;
}

KeyCells AbsentKeys::csvRow(const KeyExample& key) const {
    KeyCells cells = key.key;
    cells.emplace_back(fmt::to_string(key.rows));
    const size_t end = cells.size() + equalParts();
    cells.insert(cells.end(), key.match.begin(), key.match.end());
    cells.resize(end);
    cells.push_back(key.match.empty() ? std::nullopt : std::optional(fmt::to_string(key.edits)));
    // No spreadsheet takes this for a formula, a number or a date.
    cells.emplace_back(cellsJson(key.key).compact());
    if (!key.table.empty())
        cells.emplace_back(key.table);
    return cells;
}

void AbsentKeys::write(const std::string& path, const Tuning& tuning,
                       const std::atomic<bool>& cancelled) const {
    const RunContext run(tuning, true, cancelled);
    OutputFile file(path);
    if (lowerAscii(path).ends_with(".json")) {
        std::string before = "[\n";
        forEach(size(), run, [&](const KeyExample& key) {
            file.write(before + exampleJson(key, Cause::Absent).compact());
            before = ",\n";
        });
        file.write(size() == 0 ? "[]\n" : "\n]\n");
    } else {
        const std::vector<std::string> header = csvHeader();
        std::vector<KeyCells> rows{KeyCells(header.begin(), header.end())};
        forEach(size(), run, [&](const KeyExample& key) {
            rows.push_back(csvRow(key));
            if (rows.size() >= tuning.batchRows)
                writeCsvRows(file, std::exchange(rows, {}));
        });
        writeCsvRows(file, rows);
    }
    file.prepare();
    file.commit();
}

}
