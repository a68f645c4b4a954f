#pragma once

#include "algorithms/windows/window.h"
#include "algorithms/windows/window_rows.h"
#include "runtime/run/run_context.h"

namespace rowflow {

/// Works out the calls of a window for one row after another. One thread at a time may use it.
class WindowEvaluator {
public:
    /// For the end of a partition whose rows are still coming.
    static constexpr uint64_t unknownEnd = uint64_t{1} << 61;

    /// The rows have the window's cells and then, if it `usesPeers`, a mark on each that ties with none
    /// before it.
    WindowEvaluator(const Window& window, WindowRows& rows, std::vector<uint64_t> partitionEnds,
                    const RunContext& run);
    ~WindowEvaluator();

    /// A column for each call, for the next rows.
    std::vector<ColumnPtr> next(size_t count, RowErrors& errors);

    /// For each of some rows, where its partition and its peers start and end.
    struct Places;
    /// What a call keeps from one batch of rows to the next.
    class CallState;

private:
    Places placesOfNext(size_t count);

    const Window& window_;
    const RunContext& run_;
    bool usesPeers_;
    std::vector<std::unique_ptr<CallState>> calls_;
    std::vector<uint64_t> partitionEnds_;
    WindowCursor peerMarks_;
    uint64_t row_ = 0;
    size_t nextPartition_ = 0;
    uint64_t partitionStart_ = 0;
    uint64_t partitionEnd_ = 0;
    uint64_t peersStart_ = 0;
    uint64_t peersEnd_ = 0;
};

}
