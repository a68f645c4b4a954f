#pragma once

#include "algorithms/matching/sameness.h"
#include "algorithms/sorting/row_order.h"

namespace rowflow {

enum DistinctPort : uint8_t { Kept, Duplicates };

/// What a Distinct decided while binding, apart from its similar keys.
struct DistinctPlan {
    std::vector<ColumnType> types;
    /// None for all columns, unless it has similar keys.
    std::vector<ExpressionPtr> keys;
    RowOrder order;
    /// Of the keys, or else of all columns.
    std::vector<std::string> names;

    std::vector<ColumnPtr> evaluateKeys(const Batch& rows, RowErrors& errors) const {
        std::vector<ColumnPtr> parts;
        for (size_t index = 0; index < keys.size(); ++index)
            refuseCutIds(*parts.emplace_back(keys[index]->evaluate(rows, errors)), names[index], errors);
        return parts;
    }
};

}
