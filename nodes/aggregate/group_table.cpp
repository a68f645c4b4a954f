#include "nodes/aggregate/group_table.h"

namespace rowflow {

GroupTable::GroupTable(const AggregatePlan& plan, const std::vector<ColumnType>& types, const ColumnSet& kept,
                       MemoryBudget& budget)
    : plan_(plan), kept_(markedIn(kept)), keys_(budget), firstCells_(types, kept, &budget) {
    for (const AggregatePlan::Call& call : plan.calls)
        accumulators_.push_back(call.aggregator.start());
}

RowList GroupTable::add(const Batch& rows, const Keys& keys) {
    KeySet::Numbers numbers = keys_.add(keys);
    if (!numbers.firstRows.empty())
        addGroups(
            take(spreadColumns(withColumns(rows, kept_), kept_, rows.columns.size()), numbers.firstRows));
    size_t bytes = 0;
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
    addGroups({{}, 1});
}

void GroupTable::addGroups(const Batch& firstRows) {
    firstCells_.append(firstCells_.pack(firstRows));
    firstGroups_.push_back(groups() + firstRows.rows);
    for (const std::unique_ptr<Accumulator>& accumulator : accumulators_)
        accumulator->grow(groups());
}

Batch GroupTable::results(size_t block) const {
    Batch groups = withColumns(firstCells_.read(block), kept_);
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
