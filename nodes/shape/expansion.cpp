#include "nodes/shape/expansion.h"

namespace rowflow {

void ExpandedColumns::repeat(const Schema& input, size_t column) {
    schema_.push_back(input[column]);
    lineage_.emplace_back(InputColumn{0, column});
}

void ExpandedColumns::repeat(const Schema& input, size_t from, size_t to) {
    for (size_t column = from; column < to; ++column)
        repeat(input, column);
}

void ExpandedColumns::add(Field field, size_t made) {
    made_.emplace_back(schema_.size(), made);
    schema_.push_back(std::move(field));
    lineage_.emplace_back();
}

Batch ExpandedColumns::repeatedOf(const Batch& input) const {
    Batch rows{{}, input.rows, input.numbers};
    rows.columns.reserve(lineage_.size());
    for (const std::optional<InputColumn>& source : lineage_)
        rows.columns.push_back(source ? input.columns[source->column] : nullptr);
    return rows;
}

Batch ExpandedColumns::completed(Batch rows, std::span<const ColumnPtr> made) const {
    for (const auto& [position, source] : made_)
        rows.columns[position] = made[source];
    return rows;
}

BoundNode ExpandedColumns::bound(decltype(BoundNode::start) start, const std::vector<size_t>& used) const {
    return {.start = std::move(start),
            .needs =
                [used, lineage = lineage_](size_t, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
                    for (const size_t column : used)
                        needed[column] = true;
                    for (const size_t column : markedIn(outputs.front())) {
                        if (const std::optional<InputColumn>& source = lineage[column])
                            needed[source->column] = true;
                    }
                },
            .streams = true,
            .properties = {.rowWise = true, .lineage = lineage_}};
}

}
