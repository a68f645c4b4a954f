#pragma once

#include <functional>

namespace rowflow {

/// Calls `work` with 0 on this thread, and with 1 to `workers - 1` on threads of the process's one pool.
/// Returns when all calls have. The pool grows when it has no idle thread, so calls may nest and may block.
/// `work` must not throw.
void runOnWorkers(unsigned workers, const std::function<void(unsigned worker)>& work);

/// How long this thread has spent in `runOnWorkers`, which tells its serial work from the rest.
double secondsWithWorkers();

}
