#pragma once

#include "analysis/testing/flow_test.h"
#include "runtime/plan/plan.h"

namespace rowflow {

struct ExpectationResult {
    std::string place;
    uint64_t rows = 0;
    /// Such as "2 rows differ, 1 row is missing". Empty if it holds.
    std::string failure;
    /// The first differences, each as the row, the column, what was expected and what came.
    std::vector<std::array<std::string, 4>> differences;
};

enum class TestMode : uint8_t { Compare, Record };

/// Blocks. Throws an Error if the test cannot be run, or its flow fails. `environment` is that of the flow.
std::vector<ExpectationResult> runTest(const FlowTest& test, const FlowDocument& flow, TestMode mode,
                                       const Registry& registry, Environment environment);

/// Writes a test of one output at `path`, with its files in a folder beside it. It is given the first rows
/// that come from sources and servers, and expects what the flow makes of them today. Blocks, and throws an
/// Error.
void makeTest(const std::filesystem::path& path, const FlowDocument& flow, const PortName& port,
              const Registry& registry, Environment environment);

}
