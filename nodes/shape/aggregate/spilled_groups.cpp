#include "nodes/shape/aggregate/spilled_groups.h"

#include "algorithms/matching/group_keys.h"
#include "algorithms/sorting/sort_keys.h"

#include <numeric>

namespace rowflow {

SpilledGroups::SpilledGroups(const AggregatePlan& plan, std::vector<ColumnType> cellTypes,
                             const RunContext& run)
    : plan_(plan), run_(run), rowTypes_(std::move(cellTypes)), resultTypes_(rowTypes_),
      byGroup_(std::make_unique<RowSorter>(run)), byFirstRow_(run) {
    rowTypes_.push_back({Type::Int});
    resultTypes_.resize(plan.groupCells);
    for (const AggregatePlan::Call& call : plan.calls)
        resultTypes_.push_back(call.aggregator.result);
    resultTypes_.push_back({Type::Text});
}

void SpilledGroups::add(Batch rows, const Keys& keys) {
    auto numbers = makeColumn({Type::Int}, rows.rows);
    std::iota(numbers->values<int64_t>(), numbers->values<int64_t>() + rows.rows,
              static_cast<int64_t>(byGroup_->rows()));
    rows.columns.push_back(std::move(numbers));
    byGroup_->append(byGroup_->pack(clusteringKeys(keys), std::move(rows.columns)));
}

void SpilledGroups::finish() {
    byGroup_->sort();
    ColumnSet kept(plan_.groupCells, true);
    kept.resize(rowTypes_.size());
    kept.back() = true;
    const auto newTable = [&] { return std::make_unique<GroupTable>(plan_, rowTypes_, kept, run_.memory); };
    std::unique_ptr<GroupTable> table = newTable();
    uint64_t firstRow = 0;
    while (const RowSorter::Task read = byGroup_->next(firstRow)) {
        run_.throwIfStopping();
        const Batch rows = read().unpack(rowTypes_);
        const Keys keys = groupKeys(std::span(rows.columns).first(plan_.groupCells), rows.rows);
        // A row that finds no room is past all the groups of the table, which are therefore complete.
        if (const RowList leftOut = table->add(rows, keys); !leftOut.empty()) {
            keepResults(*table);
            table = newTable();
            table->add(take(rows, leftOut), keys.taken(leftOut));
        }
    }
    byGroup_.reset();
    keepResults(*table);
    byFirstRow_.sort();
}

void SpilledGroups::keepResults(const GroupTable& table) {
    keepLeast(clash_, table.clash());
    for (size_t block = 0; block < table.blocks(); ++block) {
        Batch groups = table.results(block);
        const auto numbers = groups.columns.begin() + static_cast<ptrdiff_t>(plan_.groupCells);
        const SortTerm firstRow{*numbers};
        groups.columns.erase(numbers);
        byFirstRow_.append(
            byFirstRow_.pack(sortKeys({&firstRow, 1}, groups.rows), std::move(groups.columns)));
    }
}

std::function<Batch()> SpilledGroups::next() {
    uint64_t firstRow = 0;
    RowSorter::Task read = byFirstRow_.next(firstRow);
    if (!read)
        return {};
    return [this, firstRow, read = std::move(read)] {
        Batch groups = read().unpack(resultTypes_);
        groups.numbers.first = firstRow;
        return groups;
    };
}

}
