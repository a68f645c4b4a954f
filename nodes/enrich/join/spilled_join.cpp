#include "nodes/enrich/join/spilled_join.h"

#include "runtime/run/failure_at_row.h"

#include <algorithm>
#include <utility>

namespace rowflow {

SpilledJoin::SpilledJoin(const JoinLayout& layout, RowTable& packer, const ColumnSet& leftColumns)
    : layout_(layout), run_(layout.run), table_(run_, packer, layout.plan->leftTypes, leftColumns),
      unmatchedRight_(run_) {}

void SpilledJoin::endLeft() {
    table_.endProbe([this](const Slice& slice) {
        probe(slice);
        keepUnmatched(slice);
    });
    unmatchedRight_.startMerge();
}

void SpilledJoin::probe(const Slice& slice) {
    table_.probe(slice, [&](const ColumnPtr& keys, SpilledTable::MatchWriter& matches) -> Completion {
        const RowTable::Found found = slice.table->search(layout_.plan->matcher.keysFrom(keys), true);
        for (size_t key = 0; key < found.rows.size(); ++key) {
            if (found.rows[key] && layout_.plan->merge)
                found.rows[key].forEachWithKey([&](StoredRow match) { matches.add(key, match.cells()); });
            else if (found.rows[key])
                matches.add(key, {});
        }
        if (!found.doubt)
            return {};
        return [this, doubtAt = matches.rowKeyOf(found.doubt->row), message = found.doubt->message] {
            if (doubtAt < doubtAt_) {
                doubtAt_ = doubtAt;
                doubt_ = message;
            }
        };
    });
}

void SpilledJoin::keepUnmatched(const Slice& slice) {
    slice.table->flagUnmatched(run_);
    unmatchedRight_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        if (next == slice.table->chunks())
            return {};
        return [&, chunk = next++](const auto&) -> Completion {
            const std::vector<StoredRow> rows = slice.table->rowsOf(chunk);
            RowList unmatched = allRows(rows.size());
            std::erase_if(unmatched, [&](uint32_t row) { return !rows[row].isUnmatched(); });
            std::ranges::sort(unmatched, {}, [&](uint32_t row) { return slice.places[chunk][row]; });
            std::string piece;
            for (const uint32_t row : unmatched)
                KeyedRow::append(piece,
                                 SpilledTable::rowKey(slice.firstBlock + chunk, slice.places[chunk][row]),
                                 rows[row].cells());
            return [this, piece = std::move(piece)] { unmatchedRight_.append(piece); };
        };
    });
}

Operator::Task SpilledJoin::next() {
    if (std::optional<SpilledTable::Stretch> stretch = table_.next())
        return [this, stretch = std::move(*stretch)](Output& output) { send(stretch, output); };
    KeyedRows unmatched = unmatchedRight_.take();
    if (unmatched.rows.empty())
        return {};
    return [this, unmatched = std::move(unmatched)](Output& output) {
        layout_.sendUnmatchedRight(spreadColumns(unmatched.unpack(layout_.keptTypes), layout_.keptRight,
                                                 layout_.plan->rightTypes.size()),
                                   output);
    };
}

void SpilledJoin::send(const SpilledTable::Stretch& stretch, Output& output) const {
    const auto keyOf = [&](uint32_t row) { return SpilledTable::rowKey(stretch.batch, row); };
    const Batch left = table_.resume(stretch, output);
    JoinOutput joined(layout_, left, stretch.matches.memory, output);
    auto match = stretch.matches.rows.begin();
    uint32_t row = stretch.firstRow;
    for (; row < stretch.endRow && keyOf(row) < doubtAt_; ++row) {
        const auto isOfRow = [&] {
            return match != stretch.matches.rows.end() && match->keyWord(0) == keyOf(row);
        };
        if (!isOfRow())
            joined.missed(row);
        else if (row != stretch.firstRow || !stretch.startsInRow)
            joined.matched(row);
        for (; isOfRow(); ++match) {
            if (layout_.plan->merge)
                joined.add(row, match->cells());
        }
    }
    joined.finish();
    if (row < stretch.endRow)
        throw FailureAtRow(left.numbers[row], doubt_);
}

}
