#include "analysis/similar_fix.h"

#include "analysis/fix_search.h"
#include "analysis/similar_trial.h"
#include "runtime/text/ascii.h"
#include "runtime/text/count_of.h"

namespace rowflow {
namespace {

/// On each side. A search of this many takes about a minute of one core.
constexpr size_t mostKeysSearched = 2'000'000;

/// Ids and e-mail addresses that are one typo apart belong to different things, and are not worth a search.
bool looksLikeName(std::string_view text) {
    const auto digits = static_cast<size_t>(std::ranges::count_if(text, isDigit));
    const bool isOneWord = text.find(' ') == std::string_view::npos;
    return text.size() > 2 && digits * 2 < text.size() &&
           !(isOneWord && (digits > 0 || text.find('@') != std::string_view::npos));
}

bool hasNamesAt(const StoredKeys& side, const RowList& sample, size_t part) {
    const auto names = std::ranges::count_if(
        sample, [&](uint32_t key) { return looksLikeName(side.cellsAt(key)[part].value_or("")); });
    return side.schema()[part].type.type == Type::Text && names > 0 && names * 3 >= std::ssize(sample);
}

bool holdsNames(const KeySides& sides, const RowList& absent, size_t part) {
    constexpr size_t sampled = 200;
    return hasNamesAt(*sides.targets(), allRows(std::min(sampled, sides.targets()->size())), part) &&
           hasNamesAt(*sides.probes(), sides.probes()->mostFrequent(absent, sampled), part);
}

}

RowList searchSimilarFix(const KeySides& sides, const RowList& absent, const KeySetting& setting,
                         const SimilarPolicy& policy, const ExpressionContext& context, const RunContext& run,
                         Diagnosis& diagnosis) {
    CauseCount best{Cause::Similar};
    RowList recovered;
    for (size_t part = 0; part < sides.matcher().equalParts(); ++part) {
        if (!holdsNames(sides, absent, part))
            continue;
        if (std::max(sides.probes()->size(), sides.targets()->size()) > mostKeysSearched) {
            diagnosis.notes.push_back(fmt::format(
                "Similar names were not sought, since a side has more than {}. To try them, give a "
                "key the operator \"similar\".",
                countOf(mostKeysSearched, "key")));
            break;
        }
        try {
            const SimilarTrial trial(sides, {part}, policy, context, run);
            RowList keys = trial.keysThat(SimilarTrial::Outcome::Matched, absent);
            if (sides.probes()->rowsWith(keys) <= best.rows)
                continue;
            best = trial.causeOf(keys);
            best.fix = setting.applySimilar(part, trial.forecast());
            recovered = std::move(keys);
        } catch (const RunError& error) {
            diagnosis.notes.push_back(fmt::format("Similar names were not sought: {}", error.what()));
        }
    }
    diagnosis.causes.push_back(std::move(best));
    return withoutKeys(absent, recovered);
}

}
