#include "nodes/shape/aggregate/group_table.h"

#include <algorithm>

namespace rowflow {

GroupTable::GroupTable(const AggregatePlan& plan, const std::vector<ColumnType>& types, const ColumnSet& kept,
                       MemoryBudget& budget)
    : plan_(plan), kept_(markedIn(kept)), keys_(budget), firstCells_(types, kept, &budget),
      firstType_(types.empty() ? ColumnType() : types.front()) {
    for (const AggregatePlan::Call& call : plan.calls)
        accumulators_.push_back(call.aggregator.start());
}

RowList GroupTable::add(const Batch& rows, const Keys& keys) {
    KeySet::Numbers numbers = keys_.add(keys);
    spellings_.check(keys, numbers,
                     [this](uint32_t, const SpellingClash& clash) { keepLeast(clash_, clash); });
    if (const RowList& firstRows = numbers.firstRows; !firstRows.empty())
        addGroups(
            cellsAreKeys(rows, keys, firstRows)
                ? Block{numbers.places}
                : spool(take(spreadColumns(withColumns(rows, kept_), kept_, rows.columns.size()), firstRows)),
            firstRows.size());
    size_t bytes = groups() * sizeof(uint32_t) + spellings_.bytes();
    for (size_t index = 0; index < accumulators_.size(); ++index) {
        const AggregatePlan::Call& call = plan_.calls[index];
        accumulators_[index]->add(
            numbers.ofRows,
            std::span(rows.columns).subspan(call.firstArgument, call.aggregator.arguments.size()));
        bytes += accumulators_[index]->bytes();
    }
    keys_.weigh(bytes);
    return std::move(numbers.leftOut);
}

void GroupTable::addEmptyGroup() {
    addGroups(spool({{}, 1}), 1);
}

bool GroupTable::cellsAreKeys(const Batch& rows, const Keys& keys, const RowList& firstRows) const {
    if (kept_ != std::vector<size_t>{0} || firstType_.storage() != Type::Text)
        return false;
    const Column& cells = *rows.columns.front();
    return std::ranges::all_of(firstRows, [&](uint32_t row) {
        const std::string_view key = keys.bytes->texts()[row];
        return !cells.isNull(row) && cells.texts()[row].data() == key.data() &&
               cells.texts()[row].size() == key.size();
    });
}

GroupTable::Block GroupTable::spool(const Batch& firstRows) {
    firstCells_.append(firstCells_.pack(firstRows));
    return {.spooled = firstCells_.batches() - 1};
}

void GroupTable::addGroups(Block block, size_t count) {
    blocks_.push_back(std::move(block));
    firstGroups_.push_back(groups() + count);
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_)
        accumulator->grow(groups());
}

Batch GroupTable::results(size_t block) const {
    const auto& [keyPlaces, spooled] = blocks_[block];
    Batch groups = keyPlaces.empty() ? withColumns(firstCells_.read(spooled), kept_)
                                     : Batch{{keys_.keysAt(keyPlaces, firstType_)}, keyPlaces.size()};
    groups.numbers = {firstGroups_[block]};
    RowErrors errors;
    for (size_t index = 0; index < accumulators_.size(); ++index) {
        RowErrors own;
        groups.columns.push_back(accumulators_[index]->results(firstGroups_[block], groups.rows, own));
        errors.addWithContext(own, plan_.calls[index].errorContext);
    }
    auto problems = makeNullColumn({Type::Text}, groups.rows);
    for (const RowError& error : errors.inRowOrder()) {
        problems->setText(error.row, error.message);
        problems->nulls()[error.row] = false;
    }
    groups.columns.push_back(std::move(problems));
    return groups;
}

}
