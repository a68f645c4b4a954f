#pragma once

#include <functional>

namespace rowflow {

/// The part of a piece of work that must happen in order.
using Completion = std::function<void()>;

/// `waitForTurn` blocks until all earlier work has been completed.
using Work = std::function<Completion(const std::function<void()>& waitForTurn)>;

/// Takes work from `next` until it gives none, does it on up to `threads` threads, and runs the
/// completions one at a time in the order of `next`. Only a few pieces are ever under way or waiting,
/// which bounds memory. Of all exceptions, the one that a single thread would meet first is rethrown.
void runInOrder(unsigned threads, const std::function<Work()>& next);

/// Calls `work` with each number below `count`, on up to `threads` threads and in any order. Of all
/// exceptions, that for the least number is rethrown.
void parallelFor(unsigned threads, size_t count, const std::function<void(size_t index)>& work);

}
