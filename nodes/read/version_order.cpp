#include "nodes/read/version_order.h"

#include "runtime/columns/sort_keys.h"

namespace rowflow {

VersionOrder::VersionOrder(const Schema& schema, std::vector<size_t> key, bool mayRepeat,
                           const RunContext& run)
    : types_(typesOf(schema)), key_(std::move(key)), mayRepeat_(mayRepeat), sorter_(run) {
    types_.push_back({Type::Bool});
}

void VersionOrder::add(const Batch& rows, const ColumnPtr& places, const RowList& picked,
                       const RowList& known) {
    append(rows, places, picked, true);
    append(rows, places, known, false);
    knownRowsLeft_ += known.size();
}

void VersionOrder::append(const Batch& rows, const ColumnPtr& places, const RowList& chosen, bool areNew) {
    if (chosen.empty())
        return;
    const auto isNew = makeColumn({Type::Bool}, chosen.size());
    std::fill_n(isNew->values<bool>(), chosen.size(), areNew);
    std::vector<ColumnPtr> cells = take(rows, chosen).columns;
    cells.emplace_back(isNew);
    const SortTerm terms[] = {{.values = take(*places, chosen), .nullsFirst = true}, {isNew}};
    sorter_.append(sorter_.pack(sortKeys(terms, chosen.size()), std::move(cells)));
}

std::optional<Batch> VersionOrder::next() {
    uint64_t rowsBefore = 0;
    const RowSorter::Task read = sorter_.next(rowsBefore);
    if (!read)
        return std::nullopt;
    Batch rows = read().unpack(types_);
    const ColumnPtr isNew = rows.columns.back();
    rows.columns.pop_back();
    CellTexts texts(rows);
    RowList leftOut;
    for (uint32_t row = 0; row < rows.rows && knownRowsLeft_ > 0; ++row) {
        const uint64_t key = texts.hashAt(key_, row);
        if (isNew->values<bool>()[row]) {
            lateKeys_.insert(key);
            continue;
        }
        --knownRowsLeft_;
        const bool isOverwritten = lateKeys_.contains(key);
        overwrittenRows_ += isOverwritten && !mayRepeat_ ? 1 : 0;
        if (!isOverwritten || !mayRepeat_)
            leftOut.push_back(row);
    }
    Batch given = without(rows, leftOut);
    given.numbers = {rowsGiven_};
    rowsGiven_ += given.rows;
    return given;
}

}
