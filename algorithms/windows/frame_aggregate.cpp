#include "algorithms/windows/frame_aggregate.h"

#include <algorithm>
#include <utility>

namespace rowflow {

FrameAggregate::FrameAggregate(std::shared_ptr<const Accumulator> accumulator, Leaving leaving,
                               WindowRows& rows, const std::vector<size_t>& cells)
    : accumulator_(std::move(accumulator)), leaving_(leaving), backCursor_(rows, cells),
      frontCursor_(rows, cells) {}

template <class Visit>
void FrameAggregate::forEachPiece(WindowCursor& cursor, uint64_t first, uint64_t end, Visit visit) {
    for (; first < end; first = cursor.end()) {
        const size_t index = cursor.seek(first);
        visit(AggregateRow{cursor.columns().empty() ? nullptr : cursor.columns().data(),
                           index,
                           {cursor.first()}},
              std::min(end, cursor.end()) - cursor.first());
    }
}

void FrameAggregate::addRows(WindowCursor& cursor, char* state, uint64_t first, uint64_t end) const {
    forEachPiece(cursor, first, end,
                 [&](const AggregateRow& row, size_t upTo) { accumulator_->addRows(state, row, upTo); });
}

void FrameAggregate::restartAt(uint64_t row) {
    back_.reset(1);
    middle_ = end_ = row;
}

void FrameAggregate::makeFront(uint64_t start, uint64_t end) {
    restartAt(end);
    frontStart_ = suffixesEnd_ = start;
    const size_t blocks = (end - start - 1) / blockRows;
    afterBlocks_.reset(blocks);
    for (size_t block = 0; block < blocks; ++block) {
        const uint64_t next = start + (block + 1) * blockRows;
        addRows(frontCursor_, afterBlocks_[block], next, std::min(next + blockRows, end));
    }
    for (size_t block = blocks; block-- > 1;)
        accumulator_->merge(afterBlocks_[block - 1], afterBlocks_[block]);
}

char* FrameAggregate::suffixFrom(uint64_t start) {
    if (start >= suffixesEnd_) {
        const size_t block = (start - frontStart_) / blockRows;
        suffixesStart_ = start;
        suffixesEnd_ = std::min(frontStart_ + (block + 1) * blockRows, middle_);
        const size_t count = suffixesEnd_ - start;
        suffixes_.reset(count);
        for (size_t index = 0; index < count; ++index)
            addRows(frontCursor_, suffixes_[index], start + index, start + index + 1);
        if (suffixesEnd_ < middle_)
            accumulator_->merge(suffixes_[count - 1], afterBlocks_[block]);
        for (size_t index = count - 1; index > 0; --index)
            accumulator_->merge(suffixes_[index - 1], suffixes_[index]);
    }
    return suffixes_[start - suffixesStart_];
}

std::string FrameAggregate::resultFor(uint64_t start, uint64_t end, Column& column, size_t row) {
    if (start > middle_) {
        if (start >= end_ || leaving_ == Leaving::Restarts) {
            restartAt(start);
        } else if (leaving_ == Leaving::Stacks) {
            makeFront(start, end);
        } else {
            forEachPiece(frontCursor_, std::exchange(middle_, start), start,
                         [&](const AggregateRow& first, size_t upTo) {
                             accumulator_->removeRows(back_[0], first, upTo);
                         });
        }
    }
    addRows(backCursor_, back_[0], std::exchange(end_, end), end);
    if (start == middle_)
        return accumulator_->result(back_[0], column, row);
    whole_.reset(1);
    accumulator_->merge(whole_[0], suffixFrom(start));
    accumulator_->merge(whole_[0], back_[0]);
    return accumulator_->result(whole_[0], column, row);
}

}
