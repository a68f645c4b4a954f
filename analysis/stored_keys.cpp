#include "analysis/stored_keys.h"

#include "runtime/columns/convert.h"

#include <algorithm>

namespace rowflow {

StoredKeys::StoredKeys(std::vector<ExpressionPtr> expressions) : expressions_(std::move(expressions)) {
    for (const ExpressionPtr& expression : expressions_)
        schema_.push_back({columnName(schema_.size()), expression->type()});
    types_ = typesOf(schema_);
}

PackedRows StoredKeys::evaluate(const Batch& batch, RowErrors& errors) const {
    std::vector<ColumnPtr> values;
    values.reserve(expressions_.size());
    for (const ExpressionPtr& expression : expressions_)
        values.push_back(expression->evaluate(batch, errors));
    return packRows(values, batch.rows);
}

size_t StoredKeys::append(const PackedRows& packed, Rows rows) {
    size_t bytes = 0;
    for (const uint32_t row : rows)
        bytes += packed.row(row).size();
    if (rows.size() + 1 == packed.offsets.size()) {
        memory_.push_back(packed.bytes);
        for (const uint32_t row : rows)
            rows_.push_back(packed.row(row).data());
    } else if (!rows.empty()) {
        char* out = memory_.emplace_back(allocateText(bytes)).get();
        for (const uint32_t row : rows) {
            rows_.push_back(out);
            out = std::ranges::copy(packed.row(row), out).out;
        }
    }
    return bytes;
}

Batch StoredKeys::at(Rows rows) const {
    std::vector<const char*> cursors(rows.size());
    std::ranges::transform(rows, cursors.begin(), [this](uint32_t row) { return rows_[row]; });
    return {unpackRows(types_, cursors, nullptr), rows.size()};
}

KeyCells StoredKeys::cellsAt(uint32_t row) const {
    KeyCells cells;
    for (const ColumnPtr& stored : at({&row, 1}).columns) {
        // A JSON scalar matches as its value, without quotes.
        const ColumnPtr column = stored->type().type == Type::Json ? asText(stored) : stored;
        cells.push_back(column->isNull(0) ? std::nullopt : std::optional(spell(*column, 0)));
    }
    return cells;
}

void StoredKeys::forEachStretch(Rows rows, const RunContext& run,
                                const std::function<Completion(size_t, const Batch&)>& step,
                                const std::atomic<bool>* done) const {
    const size_t most = run.tuning.batchRows;
    size_t next = 0;
    runInOrder(rows.size() > most ? run.tuning.threads : 1, [&]() -> Work {
        run.throwIfStopping();
        if (next == rows.size() || (done && *done))
            return {};
        const size_t first = next;
        next = std::min(rows.size(), first + most);
        return [&, first, count = next - first](const auto&) {
            return step(first, at(rows.subspan(first, count)));
        };
    });
}

uint64_t CountedKeys::rowsWith(Rows keys) const {
    uint64_t rows = 0;
    for (const uint32_t key : keys)
        rows += counts[key];
    return rows;
}

RowList CountedKeys::mostFrequent(RowList keys, size_t most) const {
    most = std::min(most, keys.size());
    std::partial_sort(
        keys.begin(), keys.begin() + static_cast<ptrdiff_t>(most), keys.end(),
        [this](uint32_t a, uint32_t b) { return std::pair(counts[b], a) < std::pair(counts[a], b); });
    keys.resize(most);
    return keys;
}

}
