#pragma once

#include <functional>
#include <vector>

namespace rowflow {

/// What is left of a piece of work once its parallel part is done.
struct LaneStep {
    /// The steps of one lane run one at a time, in the order of their pieces.
    size_t lane;
    std::function<void()> run;
};

/// Gives its steps by ascending lane. `waitForTurn` blocks until all earlier pieces have run all of theirs.
using Piece = std::function<std::vector<LaneStep>(unsigned worker, const std::function<void()>& waitForTurn)>;

constexpr size_t mostPiecesUnderWay(unsigned threads) {
    return size_t{threads} * 2 + 2;
}

/// Takes pieces from `next` until it gives none, and does them on up to `threads` threads. No worker waits
/// for a lane: it leaves its steps to whoever frees that, and takes the next piece. Only a few pieces are
/// ever under way, which bounds memory. Of all exceptions, the one that a single thread would meet first is
/// rethrown.
void runPipeline(unsigned threads, size_t lanes, const std::function<Piece()>& next);

}
