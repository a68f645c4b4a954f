#include "runtime/run/cancellation.h"

#include <utility>

namespace rowflow {
namespace {

thread_local const std::atomic<bool>* innermostFlag = nullptr;

}

CancellationScope::CancellationScope(const std::atomic<bool>* cancelled)
    : outer_(std::exchange(innermostFlag, cancelled)) {}

CancellationScope::~CancellationScope() {
    innermostFlag = outer_;
}

const std::atomic<bool>& CancellationScope::flag() {
    static const std::atomic<bool> never = false;
    return innermostFlag ? *innermostFlag : never;
}

void throwIfCancelled() {
    if (CancellationScope::flag())
        throw Stopped();
}

}
