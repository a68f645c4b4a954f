#include "algorithms/aggregation/group_layout.h"

#include "runtime/columns/error_column.h"
#include "runtime/columns/row_codec.h"
#include "runtime/diagnostics/check.h"

#include <algorithm>

namespace rowflow {

GroupLayout::GroupLayout(std::vector<ColumnType> cellTypes, std::vector<State> states)
    : cellTypes_(std::move(cellTypes)), states_(std::move(states)) {
    for (State& state : states_) {
        const size_t alignment = state.accumulator->stateAlignment();
        ROWFLOW_CHECK(alignment <= alignof(std::max_align_t));
        alignment_ = std::max(alignment_, alignment);
        state.offset = (keyOffset_ + alignment - 1) & -alignment;
        keyOffset_ = state.offset + state.accumulator->stateSize();
    }
}

std::string_view GroupLayout::spellingsOf(char* group) const {
    const char* rest = group + keyOffset_ + headerOf(group).keySize;
    return headerOf(group).restSize == 0 ? std::string_view() : packed::readText(rest);
}

bool GroupLayout::isSpelled(char* group, std::string_view spellings,
                            std::optional<SpellingClash>& clash) const {
    const std::string_view own = spellingsOf(group);
    if (own == spellings)
        return true;
    // Which of the two a worker meets first is chance.
    const std::vector<SpellingClash> clashes =
        clashesBetween(std::min(own, spellings), std::max(own, spellings));
    if (!clashes.empty())
        keepLeast(clash, clashes.front());
    return clashes.empty();
}

bool GroupLayout::areSame(char* group, char* other, std::optional<SpellingClash>& clash) const {
    return isSameKey(keyOf(group), keyOf(other)) && isSpelled(group, spellingsOf(other), clash);
}

char* GroupLayout::merge(char* group, char* other, size_t& heapBytes) const {
    if (headerOf(other).position < headerOf(group).position)
        std::swap(group, other);
    for (const State& state : states_)
        heapBytes += state.accumulator->merge(group + state.offset, other + state.offset);
    headerOf(other).position = GroupHeader::merged;
    return group;
}

void GroupLayout::destroy(Accumulator::Groups groups) const {
    for (const State& state : states_)
        state.accumulator->destroy(groups, state.offset);
}

void GroupLayout::save(char* group, std::string& bytes) const {
    const GroupHeader& header = headerOf(group);
    appendBytes(bytes, header);
    bytes.append(group + keyOffset_, header.keySize + header.restSize);
    for (const State& state : states_) {
        const size_t start = bytes.size();
        appendBytes(bytes, uint32_t{0});
        state.accumulator->save(group + state.offset, bytes);
        const size_t size = bytes.size() - start - sizeof(uint32_t);
        ROWFLOW_CHECK(size <= UINT32_MAX);
        const auto narrow = static_cast<uint32_t>(size);
        std::memcpy(bytes.data() + start, &narrow, sizeof narrow);
    }
}

size_t GroupLayout::sizeOfSaved(std::string_view bytes) const {
    const auto header = takeBytes<GroupHeader>(bytes);
    return sizeFor(header.keySize + header.restSize);
}

size_t GroupLayout::load(char* group, std::string_view& bytes) const {
    const GroupHeader& header = *new (group) GroupHeader(takeBytes<GroupHeader>(bytes));
    bytes.remove_prefix(bytes.copy(group + keyOffset_, header.keySize + header.restSize));
    size_t heapBytes = 0;
    for (const State& state : states_) {
        const auto size = takeBytes<uint32_t>(bytes);
        heapBytes += state.accumulator->load(group + state.offset, bytes.substr(0, size));
        bytes.remove_prefix(size);
    }
    return heapBytes;
}

std::vector<ColumnPtr> GroupLayout::cellsOf(Accumulator::Groups groups,
                                            const std::shared_ptr<const void>& memory) const {
    const bool isOneText = cellTypes_.size() == 1 && cellTypes_.front().storage() == Type::Text;
    std::vector<const char*> cursors(groups.size());
    for (size_t row = 0; row < groups.size(); ++row) {
        const std::string_view key = keyOf(groups[row]);
        if (headerOf(groups[row]).restSize > 0)
            packed::readText(cursors[row] = key.data() + key.size());
        else if (!isOneText)
            cursors[row] = key.data();
    }
    if (!isOneText)
        return unpackRows(cellTypes_, cursors, memory);
    const std::shared_ptr<Column> texts = packed::read(cellTypes_.front(), cursors);
    texts->hold(memory);
    for (size_t row = 0; row < groups.size(); ++row) {
        if (!cursors[row]) {
            texts->texts()[row] = keyOf(groups[row]);
            texts->nulls()[row] = false;
        }
    }
    return {texts};
}

Batch GroupLayout::results(Accumulator::Groups groups, const std::shared_ptr<const void>& memory) const {
    Batch batch{cellsOf(groups, memory), groups.size()};
    RowErrors errors;
    for (const State& state : states_) {
        RowErrors own;
        batch.columns.push_back(state.accumulator->results(groups, state.offset, own));
        errors.addWithContext(own, state.errorContext);
    }
    auto positions = makeColumn({Type::Int}, batch.rows);
    std::ranges::transform(groups, positions->values<int64_t>(),
                           [](char* group) { return static_cast<int64_t>(headerOf(group).position); });
    batch.columns.insert(batch.columns.end(), {errorColumn(errors, batch.rows), positions});
    return batch;
}

}
