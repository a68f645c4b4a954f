#pragma once

#include "runtime/diagnostics/errors.h"

#include <atomic>

namespace rowflow {

/// What a node's rows may cost beyond this machine's time.
enum class Reach : uint8_t {
    Local,
    /// A database, a broker, or a plugin, which may ask anything.
    Server,
    /// Each request may be paid for.
    Api,
};

/// What a preview may ask of servers without the user's word. Any thread may use it.
class RemoteAllowance {
public:
    /// Throws RunError if one node, in one run, has taken more rows or asked for more keys than a sample
    /// does.
    void check(uint64_t rows, Reach reach) {
        if (rows > (reach == Reach::Api ? 3'000 : 60'000))
            refuse();
    }

    [[noreturn]] void refuse() {
        isExceeded_ = true;
        throw RunError("it would take more from its server than a preview asks for by itself.");
    }

    /// Then no rows are right, even where a node took the refusal for an outage and went on.
    bool isExceeded() const { return isExceeded_; }

private:
    std::atomic<bool> isExceeded_ = false;
};

}
