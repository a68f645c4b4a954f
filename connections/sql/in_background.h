#pragma once

#include <future>
#include <thread>

namespace rowflow {

/// Runs `step` on a thread of its own. Unlike one from std::async, the future can be dropped without waiting.
template <class Step>
auto inBackground(Step step) {
    std::packaged_task<decltype(step())()> task(std::move(step));
    auto result = task.get_future();
    std::thread(std::move(task)).detach();
    return result;
}

}
