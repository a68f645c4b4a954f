#pragma once

#include "app/editor/jobs/latest_job.h"
#include "nodes/traits/reviews_matches.h"
#include "runtime/plan/registry.h"

namespace rowflow {

struct DoubtfulPair {
    /// A key and a candidate, as the file of decisions spells them.
    using Texts = std::pair<std::string, std::string>;

    Texts texts;
    double confidence = 0;
    QString reason;
    uint64_t rows = 0;
    /// What the candidate would give, on one line.
    QString fields;
};

/// What a node with similar keys leaves to a person.
struct Doubts {
    /// Why there is nothing to show.
    QString obstacle;
    /// What it would take from servers, where that is why.
    QString cost;
    /// The keys of the most rows come first, each with its candidates together.
    std::vector<DoubtfulPair> pairs;
    uint64_t keysInDoubt = 0;
    uint64_t rowsInDoubt = 0;
    /// At `n`, the rows that match at a least confidence of n hundredths. The first is all rows.
    std::vector<uint64_t> matchedAt;
    double minConfidence = 0;
    /// Empty unless the node names a file.
    std::string decisionsPath;
};

/// Whether each pair was accepted.
using Verdicts = std::map<DoubtfulPair::Texts, bool>;

/// Null unless the node scores its matches.
const ReviewsMatches* reviewOf(const NodeEntry* node, const Registry& registry);

/// Blocks.
Doubts findDoubts(Plan plan, const std::string& node, const LatestJob::Ticket& ticket);

/// Gives the pairs the order of `before`, with those that were decided still among them, so that a list does
/// not move under the hands of its reviewer.
void keepPlaces(std::vector<DoubtfulPair>& pairs, const std::vector<DoubtfulPair>& before,
                const Verdicts& verdicts);

}
