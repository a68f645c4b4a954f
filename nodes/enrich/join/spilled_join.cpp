#include "nodes/enrich/join/spilled_join.h"

#include "nodes/enrich/join/many_to_many.h"
#include "runtime/run/failure_at_row.h"

#include <algorithm>
#include <utility>

namespace rowflow {

SpilledJoin::SpilledJoin(const JoinLayout& layout, SpilledTable& table, std::atomic<uint64_t>* manyToManyKeys)
    : layout_(layout), table_(table),
      refusesSeveral_(layout.plan->onMultiple == JoinPlan::OnMultiple::Error) {
    table_.endProbe([&](const SpilledTable::Slice& slice) {
        probe(slice, manyToManyKeys);
        slice.table->flagUnmatched(layout_.run);
        table_.keepUnmatched(slice);
    });
}

void SpilledJoin::probe(const SpilledTable::Slice& slice, std::atomic<uint64_t>* manyToManyKeys) {
    std::optional<ManyToManyKeys> manyToMany;
    if (manyToManyKeys)
        manyToMany.emplace(table_, slice, *manyToManyKeys);
    table_.probe(slice, [&](const ColumnPtr& bytes, SpilledTable::MatchWriter& matches) {
        Completion then;
        const Keys keys = layout_.plan->matcher.keysFrom(bytes);
        const std::vector<StoredRow> found = table_.search(slice, keys, matches, then);
        if (manyToMany)
            manyToMany->add(keys, found);
        for (size_t key = 0; key < found.size(); ++key) {
            if (!found[key])
                continue;
            if (!layout_.plan->merge) {
                matches.add(key, {});
            } else if (refusesSeveral_ && found[key].next()) {
                for (size_t left = JoinOutput::countMatches(found[key]); left > 0; --left)
                    matches.add(key, {});
            } else {
                found[key].forEachWithKey([&](StoredRow match) { matches.add(key, match.cells()); });
            }
        }
        return then;
    });
}

Operator::Task SpilledJoin::next() {
    if (std::optional<SpilledTable::Stretch> stretch =
            table_.next([this](std::span<const KeyedRow>) { return !refusesSeveral_; }))
        return [this, stretch = std::move(*stretch)](Output& output) { send(stretch, output); };
    KeyedRows unmatched = table_.takeUnmatched();
    if (unmatched.rows.empty())
        return {};
    return [this, unmatched = std::move(unmatched)](Output& output) {
        layout_.sendUnmatchedRight(spreadColumns(unmatched.unpack(layout_.keptTypes), layout_.keptRight,
                                                 layout_.plan->rightTypes.size()),
                                   output);
    };
}

void SpilledJoin::send(const SpilledTable::Stretch& stretch, Output& output) const {
    const Batch left = table_.resume(stretch, output);
    const std::optional<RowTable::Doubt> doubt = table_.doubtIn(stretch);
    const uint32_t end = doubt ? doubt->row : stretch.endRow;
    JoinOutput joined(layout_, left, stretch.matches.memory,
                      refusesSeveral_ ? layout_.keyErrorsIn(left, stretch.firstRow, end) : RowErrors(),
                      output);
    std::span<const KeyedRow> rest = stretch.matches.rows;
    for (uint32_t row = stretch.firstRow; row < end; ++row) {
        const std::span own(rest.begin(), std::ranges::find_if(rest, [&](KeyedRow match) {
                                return match.keyWord(0) != SpilledTable::rowKey(stretch.batch, row);
                            }));
        rest = rest.subspan(own.size());
        if (refusesSeveral_ && own.size() > 1) {
            joined.refuse(row, own.size());
            continue;
        }
        if (own.empty())
            joined.missed(row);
        else if (row != stretch.firstRow || !stretch.startsInRow)
            joined.matched(row);
        for (size_t match = 0; layout_.plan->merge && match < own.size(); ++match)
            joined.add(row, own[match].cells());
    }
    joined.finish();
    if (doubt)
        throw FailureAtRow(left.numbers[doubt->row], doubt->message);
}

}
