#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace rowflow {

/// For a Change whose writers cannot always take their turns in the order of the flow.
class WriterOrder {
public:
    using NodePairs = std::vector<std::pair<size_t, size_t>>;

    /// Pairs of nodes of which the first should finish before the second gets rows, the weightiest first.
    /// Only of those that have started since the last call.
    virtual NodePairs writerOrder() = 0;

protected:
    ~WriterOrder() = default;
};

}
