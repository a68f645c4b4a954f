#include "algorithms/hashing/first_rows.h"

#include "algorithms/matching/group_keys.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Finds the first row of one key that clashes with its first row, whatever order they are added in.
class EarliestClash {
public:
    void add(int64_t candidate, std::string_view spellings) {
        const bool isPlain = spellings.empty() && first_.spellings.empty();
        const bool differs =
            !isPlain && first_.candidate != none && !clashesBetween(first_.spellings, spellings).empty();
        if (candidate < first_.candidate) {
            if (differs)
                other_ = first_;
            first_.candidate = candidate;
            first_.spellings = spellings;
        } else if (differs && candidate < other_.candidate) {
            other_ = {candidate, std::string(spellings)};
        }
    }

    /// The greatest number if there is no clash.
    int64_t candidate() const { return other_.candidate; }
    SpellingClash clash() const { return clashesBetween(first_.spellings, other_.spellings).front(); }

private:
    static constexpr int64_t none = INT64_MAX;

    struct Row {
        int64_t candidate = none;
        std::string spellings;
    };

    Row first_;
    Row other_;
};

}

ColumnPtr FirstRows::markRows(const Keys& keys, const ColumnPtr& ranks) {
    const KeySet::Numbers numbers = keys_->add(keys);
    auto column = makeColumn({Type::Int}, keys.hashes.size());
    const std::span marks(column->values<int64_t>(), column->size());
    std::ranges::fill(marks, rejected);
    if (!ranks) {
        for (const uint32_t row : numbers.firstRows)
            marks[row] = chosen;
    }
    for (size_t row = 0; ranks && row < marks.size(); ++row) {
        const uint32_t number = numbers.ofRows[row];
        const std::string_view rank = ranks->texts()[row];
        if (number == leaders_.size()) {
            leaders_.push_back({std::string(rank), marks[row] = addCandidate(true)});
            rankBytes_ += rank.size();
        } else if (number != noRow && rank < leaders_[number].rank) {
            winners_[leaders_[number].candidate] = false;
            leaders_[number].rank = rank;
            leaders_[number].candidate = marks[row] = addCandidate(true);
        }
    }
    std::optional<std::pair<uint32_t, SpellingClash>> firstClash;
    spellings_.check(keys, numbers, [&](uint32_t row, const SpellingClash& clash) {
        if (!firstClash)
            firstClash.emplace(row, clash);
    });
    // These candidates ascend with the rows, which tells the earlier of two clashes.
    RowList undecided = numbers.leftOut;
    if (firstClash)
        undecided.insert(std::ranges::lower_bound(undecided, firstClash->first), firstClash->first);
    for (const uint32_t row : undecided)
        marks[row] = addCandidate(false);
    if (firstClash)
        noteClash(marks[firstClash->first], firstClash->second);
    if (!numbers.leftOut.empty()) {
        const Keys late = keys.taken(numbers.leftOut);
        leftOut_.append(leftOut_.pack(
            clusteringKeys(late, ranks ? take(*ranks, numbers.leftOut) : nullptr),
            {take(*column, numbers.leftOut),
             late.spellings ? late.spellings : ColumnPtr(makeNullColumn({Type::Text}, late.hashes.size()))}));
    }
    keys_->weigh(leaders_.size() * sizeof(Leader) + rankBytes_ + spellings_.bytes());
    return column;
}

void FirstRows::noteClash(int64_t candidate, const SpellingClash& clash) {
    if (candidate >= candidateOfClash_)
        return;
    clash_ = clash;
    candidateOfClash_ = candidate;
}

void FirstRows::settle() {
    keys_.reset();
    leaders_ = {};
    spellings_ = {};
    leftOut_.sort();
    const ColumnType types[] = {{Type::Int}, {Type::Text}};
    std::string group;
    EarliestClash ofGroup;
    const auto endGroup = [&] {
        if (ofGroup.candidate() < candidateOfClash_)
            noteClash(ofGroup.candidate(), ofGroup.clash());
        ofGroup = {};
    };
    uint64_t firstRow = 0;
    while (const RowSorter::Task read = leftOut_.next(firstRow)) {
        run_.throwIfStopping();
        const KeyedRows sorted = read();
        const Batch cells = sorted.unpack(types);
        const int64_t* candidates = cells.columns[0]->values<int64_t>();
        for (size_t row = 0; row < sorted.rows.size(); ++row) {
            if (const std::string_view own = groupIn(sorted.rows[row].key()); own != group) {
                endGroup();
                group = own;
                winners_[candidates[row]] = true;
            }
            ofGroup.add(candidates[row], cells.columns[1]->texts()[row]);
        }
    }
    endGroup();
}

}
