#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// Puts the columns that a match brings beside those of the row, and settles equal names.
class Merge {
public:
    enum class Policy : uint8_t {
        /// The added value wins, even a NULL, where there is a match.
        Spread,
        /// The row's value wins, where there is a row.
        PreserveRow,
        Refuse,
        /// Both stay, the added one as "name_right".
        Suffix,
    };

    struct Options {
        Policy policy = Policy::Spread;
        /// Added columns that follow PreserveRow whatever the policy.
        std::vector<size_t> sharedKeys;
        /// Whether `withoutRow` will be needed.
        bool rowMayBeAbsent = false;
    };

    /// Tells the node which columns it overwrites. Throws SettingError if the policy refuses.
    Merge(BindContext& node, const Schema& row, const Schema& added, const Options& options);

    const Schema& schema() const { return schema_; }

    /// The row is the first input. The added columns are those of `addedInput`, if they come from one.
    Lineage lineage(std::optional<size_t> addedInput) const;

    /// Marks the added columns from which the marked ones of the result are made.
    void markAddedColumns(const ColumnSet& merged, ColumnSet& added) const;

    // A column that is not so marked may be a null pointer.

    /// `added` has a cell for each row; `misses` lists those for which it stands for no match.
    Batch apply(const Batch& rows, const std::vector<ColumnPtr>& added,
                std::span<const uint32_t> misses) const;
    /// For added rows that matched nothing.
    Batch withoutRow(const Batch& added) const;

private:
    struct Placement {
        size_t position;
        bool collides;
        bool overwrites;
    };

    Schema schema_;
    bool rowMayBeAbsent_;
    std::vector<Placement> placements_;
};

/// The setting `mergePolicy`, with these choices, the first being the default.
Setting mergePolicySetting(std::vector<std::string> choices, std::string help);
Merge::Policy mergePolicyOf(const BindContext& node);

}
