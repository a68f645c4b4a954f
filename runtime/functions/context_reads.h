#pragma once

#include <atomic>

namespace rowflow {

/// What expressions have used besides their rows, noted as they compile.
struct ContextReads {
    std::atomic<bool> clock = false;
    std::atomic<bool> parameters = false;
};

}
