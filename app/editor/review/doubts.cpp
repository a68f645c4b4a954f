#include "app/editor/review/doubts.h"

#include "app/editor/grid/cell_painting.h"
#include "app/editor/jobs/port_rows.h"
#include "app/editor/model/wording.h"
#include "nodes/enrich/lookup/similar/similar_lookup.h"

#include <numeric>

namespace rowflow {
namespace {

enum ReviewColumn : uint8_t { OfKey, OfCandidate, OfConfidence, OfReason, OfRows, FirstField };

void addPairs(const Batch& batch, std::vector<DoubtfulPair>& pairs) {
    for (size_t row = 0; row < batch.rows; ++row) {
        QStringList fields;
        for (size_t column = FirstField; column < batch.columns.size(); ++column)
            fields << cellText(*batch.columns[column], row).value_or("NULL");
        const auto text = [&](size_t column) { return std::string(batch.columns[column]->texts()[row]); };
        pairs.push_back({{text(OfKey), text(OfCandidate)},
                         batch.columns[OfConfidence]->values<double>()[row],
                         toQt(text(OfReason)),
                         static_cast<uint64_t>(batch.columns[OfRows]->values<int64_t>()[row]),
                         fields.join(" · ")});
    }
}

std::vector<DoubtfulPair> pairsIn(const RowStore& store) {
    constexpr size_t mostFields = 6;
    std::vector<size_t> columns(std::min(store.schema().size(), FirstField + mostFields));
    std::iota(columns.begin(), columns.end(), 0);
    std::vector<DoubtfulPair> pairs;
    for (size_t block = 0; block < store.blocks(); ++block) {
        Batch batch = store.read(block, columns);
        batch.columns.resize(columns.size());
        addPairs(batch, pairs);
    }
    std::ranges::stable_sort(pairs, std::greater(), &DoubtfulPair::rows);
    return pairs;
}

}

const ReviewsMatches* reviewOf(const NodeEntry* node, const Registry& registry) {
    const NodeType* type = node && !node->isDisabled ? registry.findNodeType(node->type) : nullptr;
    const auto* review = type ? type->traits.find<ReviewsMatches>() : nullptr;
    return review && review->scores(node->config) ? review : nullptr;
}

Doubts findDoubts(Plan plan, const std::string& node, const LatestJob::Ticket& ticket) {
    bindStagesUpTo(plan, node);
    const std::optional<size_t> index = plan.findNode(node);
    if (!index)
        return {"There is nothing to review while a node that feeds this one is disabled."};
    const PlannedNode& planned = plan.nodes[*index];
    if (planned.onStream)
        return {"A stream cannot be reviewed. Save its unmatched rows, and review those in another flow."};
    const ReviewsMatches& review = *planned.type->traits.find<ReviewsMatches>();
    const ShownRowsPtr rows = rowsAt(plan, {node, review.port}, ticket);
    if (!rows->cost.isEmpty())
        return {"A review needs all rows.", rows->cost};
    if (!rows->isWhole())
        return {rows->findings.empty() ? rows->obstacle : rows->findings.front().message};

    const Json& details = rows->details;
    Doubts doubts{.pairs = pairsIn(*rows->store),
                  .keysInDoubt = static_cast<uint64_t>(details[similar_details::keysInDoubt].toInt()),
                  .rowsInDoubt = static_cast<uint64_t>(details[similar_details::rowsInDoubt].toInt()),
                  .minConfidence = details[similar_details::minConfidence].toDouble(),
                  .decisionsPath = planned.settings[review.decisionsSetting].text()};
    for (const Json& count : details[similar_details::histogram].items())
        doubts.matchedAt.push_back(count.toInt());
    std::partial_sum(doubts.matchedAt.rbegin(), doubts.matchedAt.rend(), doubts.matchedAt.rbegin());
    return doubts;
}

void keepPlaces(std::vector<DoubtfulPair>& pairs, const std::vector<DoubtfulPair>& before,
                const Verdicts& verdicts) {
    std::map<DoubtfulPair::Texts, const DoubtfulPair*> unplaced;
    for (const DoubtfulPair& pair : pairs)
        unplaced.emplace(pair.texts, &pair);
    std::set<std::string> decidedKeys;
    for (const auto& [texts, isMatch] : verdicts)
        decidedKeys.insert(texts.first);
    std::vector<DoubtfulPair> placed;
    for (const DoubtfulPair& old : before) {
        if (const auto fresh = unplaced.extract(old.texts))
            placed.push_back(*fresh.mapped());
        else if (decidedKeys.contains(old.texts.first))
            placed.push_back(old);
    }
    std::ranges::copy_if(pairs, std::back_inserter(placed),
                         [&](const DoubtfulPair& pair) { return unplaced.contains(pair.texts); });
    pairs = std::move(placed);
}

}
