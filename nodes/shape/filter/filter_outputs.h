#pragma once

#include "runtime/run/operator.h"

namespace rowflow {

enum FilterPort : uint8_t { KeptRows, RejectedRows };

/// Sends each row that has no error to one of them.
inline void splitByTruth(const Batch& rows, const Column& truth, const RowErrors& errors, Output& output) {
    // Each row is written to both lists and counted in one, since a branch would be mispredicted.
    RowList kept(rows.rows + 1);
    RowList rejected(rows.rows + 1);
    size_t keptCount = 0;
    size_t rejectedCount = 0;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        const bool isTrue = truth.values<bool>()[row];
        kept[keptCount] = rejected[rejectedCount] = row;
        if (!errors.has(row)) {
            keptCount += isTrue ? 1 : 0;
            rejectedCount += isTrue ? 0 : 1;
        }
    }
    output.send(KeptRows, rows, std::span(kept).first(keptCount));
    output.send(RejectedRows, rows, std::span(rejected).first(rejectedCount));
}

}
