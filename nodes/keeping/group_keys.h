#pragma once

#include "nodes/matching/key_matcher.h"

namespace rowflow {

/// Keys that are equal where two rows belong to one group: NULL with NULL, declared numbers and times by
/// value, and text and guessed cells by their spelling. None of the keys is NULL.
Keys groupKeys(std::span<const ColumnPtr> columns, size_t rows);

/// Throws SettingError if a key, whose setting is at `place`, is the same for all rows.
void requireColumnIn(const Expression& key, const std::string& place, std::string_view text);

/// Sort keys that bring the rows of each group together, in the order of their `ranks` if there are any.
ColumnPtr clusteringKeys(const Keys& keys, const ColumnPtr& ranks = nullptr);

/// The part of such a key that stands for the group.
std::string_view groupIn(std::string_view clusteringKey);

}
