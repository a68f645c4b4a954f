#pragma once

#include "algorithms/hashing/key_tally.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/similar/similar_choices.h"

namespace rowflow {

/// The columns of the port `review`, for a Lookup that fetches these.
Schema reviewSchema(const Schema& fetched);

/// A key that is in doubt, and how many incoming rows have it.
struct DoubtfulKey {
    KeyTally::Entry entry;
    const SimilarChoice* choice;
};

/// In the order of their first rows. Keys that differ only in their ranges are one if their likeliest
/// candidate is.
std::vector<DoubtfulKey> doubtfulKeys(const SimilarTable& table, std::span<const KeyTally::Entry> keys,
                                      std::span<const SimilarChoice> choices, const Workers& workers);

/// A row for each candidate, with the fields of its first row in the table.
Batch reviewRows(const LookupPlan& plan, const SimilarTable& table, std::span<const DoubtfulKey> keys);

}
