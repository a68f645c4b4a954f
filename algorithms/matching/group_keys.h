#pragma once

#include "algorithms/matching/key_matcher.h"

namespace rowflow {

/// What `groupKeys` does about an id that a spreadsheet has cut.
enum class CutIds : uint8_t {
    /// Nothing, since the caller refuses such rows.
    Ignore,
    /// Lists it in the key's spellings, so that it clashes once the key comes again.
    Note,
};

/// Keys that are equal where two rows belong to one group: NULL with NULL, and other cells as sameness.h
/// says. None of the keys is NULL. Rows with one key must also agree in their `spellings`.
Keys groupKeys(std::span<const ColumnPtr> columns, size_t rows, CutIds cutIds = CutIds::Ignore);

/// Throws SettingError if a key, whose setting is at `place`, is the same for all rows.
void requireColumnIn(const Expression& key, const std::string& place, std::string_view text);

/// Sort keys that bring the rows of each group together, in the order of their `ranks` if there are any.
ColumnPtr clusteringKeys(const Keys& keys, const ColumnPtr& ranks = nullptr);

/// The part of such a key that stands for the group.
std::string_view groupIn(std::string_view clusteringKey);

}
