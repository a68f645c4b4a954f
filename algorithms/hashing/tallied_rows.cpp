#include "algorithms/hashing/tallied_rows.h"

namespace rowflow {
namespace {

Spool spoolWithTickets(std::vector<ColumnType> types, ColumnSet kept, const RunContext& run) {
    types.push_back({Type::Int});
    kept.push_back(true);
    return Spool(types, kept, &run.memory, run.memory.size() / 4);
}

}

TalliedRows::TalliedRows(std::vector<ColumnType> types, ColumnSet kept, const RunContext& run)
    : tally_(run.memory), spool_(spoolWithTickets(std::move(types), std::move(kept), run)) {}

void TalliedRows::add(const Batch& rows, const Keys& keys, const RowErrors& errors, Output& output) {
    Batch held = rows;
    held.columns.push_back(tally_.add(keys, output.position()));
    if (const Spool::Block block = spool_.pack(without(held, errors.rows()), output.origin()); block.rows > 0)
        output.inOrder(block.size, [this, block] { spool_.append(block); });
}

std::pair<Batch, RowList> TalliedRows::read(size_t batch) const {
    Batch rows = spool_.read(batch);
    const ColumnPtr tickets = rows.columns.back();
    rows.columns.pop_back();
    RowList keys(rows.rows);
    for (size_t row = 0; row < rows.rows; ++row)
        keys[row] = tickets->isNull(row) ? noRow : tally_.numberOf(tickets->values<int64_t>()[row]);
    return {rows, keys};
}

}
