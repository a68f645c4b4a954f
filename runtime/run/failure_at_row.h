#pragma once

#include "runtime/diagnostics/errors.h"

#include <cstdint>

namespace rowflow {

/// A failure that one row causes and that no `error` port can take. The node has sent the rows before it.
/// It counts in that row's place: after the errors of earlier rows, and not at all past a full Limit.
class FailureAtRow : public RunError {
public:
    FailureAtRow(uint64_t rowNumber, std::string_view message)
        : RunError("{}", message), rowNumber(rowNumber) {}

    uint64_t rowNumber;
};

}
