#pragma once

#include "algorithms/windows/window_rows.h"
#include "expressions/aggregates/states.h"

namespace rowflow {

/// An aggregate over a frame whose two ends only move forward, at a constant cost for each row.
///
/// The frame is two stacks. Its back is one state, to which rows are added. Its front has a state for each
/// suffix, and is made from all of the frame once the start has passed it. Only the front's first block has a
/// state for each row, so a frame of any width takes little memory.
class FrameAggregate {
public:
    /// What happens when rows leave the frame.
    enum class Leaving : uint8_t {
        Stacks,
        /// The accumulator removes them.
        Removed,
        /// It starts again, since its states are as large as their rows.
        Restarts,
    };

    FrameAggregate(std::shared_ptr<const Accumulator> accumulator, Leaving leaving, WindowRows& rows,
                   const std::vector<size_t>& cells);

    /// Sets a cell to the result for the rows from `start` to before `end`. Gives any problem.
    std::string resultFor(uint64_t start, uint64_t end, Column& column, size_t row);

private:
    static constexpr uint64_t blockRows = 1024;

    template <class Visit>
    static void forEachPiece(WindowCursor& cursor, uint64_t first, uint64_t end, Visit visit);
    void addRows(WindowCursor& cursor, char* state, uint64_t first, uint64_t end) const;
    void restartAt(uint64_t row);
    void makeFront(uint64_t start, uint64_t end);
    char* suffixFrom(uint64_t start);

    std::shared_ptr<const Accumulator> accumulator_;
    Leaving leaving_;
    WindowCursor backCursor_;
    WindowCursor frontCursor_;

    /// The front reaches up to `middle_`, and the back from there to `end_`.
    uint64_t frontStart_ = 0;
    uint64_t middle_ = 0;
    uint64_t end_ = 0;
    States back_{*accumulator_, 1};
    /// For each block of the front: all the rows after it.
    States afterBlocks_{*accumulator_, 0};
    /// For each row of one block.
    States suffixes_{*accumulator_, 0};
    uint64_t suffixesStart_ = 0;
    uint64_t suffixesEnd_ = 0;
    States whole_{*accumulator_, 1};
};

}
