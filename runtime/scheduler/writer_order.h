#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace rowflow {

class RunContext;
struct RunState;

/// For a Change whose writers cannot always take their turns in the order of the flow.
class WriterOrder {
public:
    using NodePairs = std::vector<std::pair<size_t, size_t>>;

    /// Pairs of nodes of which the first should finish before the second gets rows, the weightiest first.
    virtual NodePairs writerOrder() = 0;

protected:
    ~WriterOrder() = default;
};

/// Once the nodes have started: has writers wait for each other as their changes ask, where the wires allow.
void orderWriters(RunState& state, const RunContext& run);

}
