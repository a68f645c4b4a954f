#include "nodes/keeping/first_rows.h"

#include "nodes/keeping/group_keys.h"

#include <algorithm>

namespace rowflow {

ColumnPtr FirstRows::judge(const Keys& keys, const ColumnPtr& ranks) {
    const KeySet::Numbers numbers = keys_->add(keys);
    auto column = makeColumn({Type::Int}, keys.hashes.size());
    const std::span verdicts(column->values<int64_t>(), column->size());
    std::ranges::fill(verdicts, rejected);
    if (!ranks) {
        for (const uint32_t row : numbers.firstRows)
            verdicts[row] = chosen;
    }
    for (size_t row = 0; ranks && row < verdicts.size(); ++row) {
        const uint32_t number = numbers.ofRows[row];
        const std::string_view rank = ranks->texts()[row];
        if (number == leaders_.size()) {
            leaders_.push_back({std::string(rank), verdicts[row] = issueTicket(true)});
            rankBytes_ += rank.size();
        } else if (number != noRow && rank < leaders_[number].rank) {
            winners_[leaders_[number].ticket] = false;
            leaders_[number].rank = rank;
            leaders_[number].ticket = verdicts[row] = issueTicket(true);
        }
    }
    if (!numbers.leftOut.empty()) {
        for (const uint32_t row : numbers.leftOut)
            verdicts[row] = issueTicket(false);
        leftOut_.append(leftOut_.pack(
            clusteringKeys(keys.taken(numbers.leftOut), ranks ? take(*ranks, numbers.leftOut) : nullptr),
            {take(*column, numbers.leftOut)}));
    }
    keys_->weigh(leaders_.size() * sizeof(Leader) + rankBytes_);
    return column;
}

void FirstRows::settle() {
    keys_.reset();
    leaders_ = {};
    leftOut_.sort();
    const ColumnType ticketType{Type::Int};
    std::string group;
    uint64_t firstRow = 0;
    while (const RowSorter::Task read = leftOut_.next(firstRow)) {
        run_.throwIfStopping();
        const KeyedRows sorted = read();
        const ColumnPtr tickets = sorted.unpack({&ticketType, 1}).columns.front();
        for (size_t row = 0; row < sorted.rows.size(); ++row) {
            if (const std::string_view own = groupIn(sorted.rows[row].key()); own != group) {
                group = own;
                winners_[tickets->values<int64_t>()[row]] = true;
            }
        }
    }
}

}
