#pragma once

#include "algorithms/hashing/key_tally.h"
#include "analysis/key_sides.h"
#include "analysis/tagged_keys.h"
#include "nodes/enrich/lookup/similar/similar_choices.h"

namespace rowflow {

/// What a Lookup gives for the incoming keys if some of the equal parts are similar ones.
class SimilarTrial {
public:
    enum class Outcome : uint8_t { Failed, NullKey, Absent, InDoubt, Matched };

    /// The sides have been matched. `parts` ascend. Throws RunError where a run would fail.
    SimilarTrial(const KeySides& sides, std::vector<size_t> parts, const SimilarPolicy& policy,
                 const ExpressionContext& context, const RunContext& run);

    Outcome outcomeOf(uint32_t probe) const;
    /// Those of the incoming keys that have this outcome.
    RowList keysThat(Outcome outcome, Rows probes) const;
    /// Beside what the equal parts give.
    Forecast forecast() const;
    /// For keys that are matched or in doubt. The examples have their likeliest candidates.
    CauseCount causeOf(const RowList& probes) const;

private:
    /// A run scores the keys that are equal by value once.
    std::vector<std::string_view> distinctKeys();

    const KeySides& sides_;
    const RunContext& run_;
    std::vector<size_t> parts_;
    TaggedKeys tagged_;
    SimilarTable table_;
    KeyTally tally_;
    /// For each incoming key its place among the distinct ones, or `noRow`.
    RowList places_;
    std::vector<uint8_t> hasFailed_;
    std::vector<std::string_view> keys_;
    std::vector<SimilarChoice> choices_;
    /// For each distinct key, the variant of its match; absent for a miss and a conflict.
    std::vector<std::optional<uint64_t>> variants_;
};

}
