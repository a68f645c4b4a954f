#pragma once

#include "analysis/stored_keys.h"
#include "nodes/enrich/lookup/match_table.h"

namespace rowflow {

/// Stored keys of the other side in the table that a Lookup itself uses, with a number as their one field.
class TaggedKeys {
public:
    using TagOf = std::function<int64_t(uint32_t targetRow)>;

    /// `onMultiple` is as the Lookup's setting. Throws RunError for a key that has an error.
    TaggedKeys(const KeyMatcher& matcher, size_t similarParts, const std::string& onMultiple,
               const StoredKeys& targets, Rows targetRows, const TagOf& tagOf,
               const ExpressionContext& context, const RunContext& run);

    const LookupTable& lookup() const { return lookup_; }
    const std::shared_ptr<MatchTable>& table() const { return table_; }

    /// An Int column, which is NULL for a miss and an error.
    static ColumnPtr tagsIn(const Column& answers);

private:
    LookupTable lookup_;
    std::shared_ptr<MatchTable> table_;
};

}
