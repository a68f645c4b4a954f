#include "analysis/similar_trial.h"

namespace rowflow {
namespace {

/// As a Lookup binds them: the similar parts are the last equal ones.
KeyMatcher withSimilarParts(const KeyMatcher& matcher, std::span<const size_t> chosen) {
    std::vector<KeyPart> parts;
    std::vector<KeyPart> similar;
    for (size_t index = 0; index < matcher.parts().size(); ++index) {
        if (std::ranges::count(chosen, index) > 0)
            similar.push_back(asSimilarPart(matcher.parts()[index]));
        else
            parts.push_back(matcher.parts()[index]);
    }
    parts.insert(parts.begin() + static_cast<ptrdiff_t>(matcher.equalParts() - similar.size()),
                 similar.begin(), similar.end());
    return KeyMatcher(parts);
}

std::string onMultipleFor(KeySides::Conflict conflict) {
    return conflict == KeySides::Conflict::Never         ? "first"
           : conflict == KeySides::Conflict::WhenSeveral ? "error"
                                                         : "";
}

}

SimilarTrial::SimilarTrial(const KeySides& sides, std::vector<size_t> parts, const SimilarPolicy& policy,
                           const ExpressionContext& context, const RunContext& run)
    : sides_(sides), run_(run), parts_(std::move(parts)),
      tagged_(
          withSimilarParts(sides.matcherWith({}), parts_), parts_.size(), onMultipleFor(sides.conflict()),
          *sides.targets(), sides.allTargets(),
          [&](uint32_t row) { return static_cast<int64_t>(sides.variantOf(row)); }, context, run),
      table_(tagged_.lookup(), tagged_.table(), run), tally_(run.memory), places_(sides.probes()->size()),
      hasFailed_(places_.size()), keys_(distinctKeys()), variants_(keys_.size()) {
    const Workers workers(run, run.tuning.threads);
    choices_ = chooseMatches(table_, keys_, policy, workers).ofKeys;
    workers.forEachStretch(keys_.size(), [&](uint32_t begin, uint32_t end) {
        const ColumnPtr tags =
            TaggedKeys::tagsIn(*answersOfChoices(table_, std::span(keys_).subspan(begin, end - begin),
                                                 std::span(choices_).subspan(begin, end - begin)));
        for (uint32_t key = begin; key < end; ++key) {
            if (!tags->isNull(key - begin))
                variants_[key] = tags->values<int64_t>()[key - begin];
        }
    });
}

std::vector<std::string_view> SimilarTrial::distinctKeys() {
    std::vector<std::optional<int64_t>> tickets(places_.size());
    sides_.probes()->forEachStretch(allRows(places_.size()), run_, [&](size_t first, const Batch& rows) {
        RowErrors errors;
        const ColumnPtr own = tally_.add(tagged_.lookup().matcher.probeKeys(rows, errors), first);
        for (size_t row = 0; row < rows.rows; ++row) {
            hasFailed_[first + row] = errors.has(row) ? 1 : 0;
            if (!own->isNull(row))
                tickets[first + row] = own->values<int64_t>()[row];
        }
        return Completion();
    });
    std::vector<std::string_view> keys;
    std::ranges::transform(tally_.takeEntries(), std::back_inserter(keys), &KeyTally::Entry::key);
    std::ranges::transform(tickets, places_.begin(), [this](const std::optional<int64_t>& ticket) {
        return ticket ? tally_.numberOf(*ticket) : noRow;
    });
    return keys;
}

SimilarTrial::Outcome SimilarTrial::outcomeOf(uint32_t probe) const {
    const uint32_t key = places_[probe];
    return hasFailed_[probe] != 0                       ? Outcome::Failed
           : key == noRow || table_.isBlank(keys_[key]) ? Outcome::NullKey
           : choices_[key].isMatch                      ? Outcome::Matched
           : choices_[key].isInDoubt()                  ? Outcome::InDoubt
                                                        : Outcome::Absent;
}

RowList SimilarTrial::keysThat(Outcome outcome, Rows probes) const {
    RowList keys;
    std::ranges::copy_if(probes, std::back_inserter(keys),
                         [&](uint32_t probe) { return outcomeOf(probe) == outcome; });
    return keys;
}

Forecast SimilarTrial::forecast() const {
    Forecast forecast;
    for (uint32_t probe = 0; probe < places_.size(); ++probe) {
        const uint64_t rows = sides_.probes()->counts[probe];
        const Outcome outcome = outcomeOf(probe);
        const uint32_t before = sides_.firstMatchOf(probe);
        if (outcome != Outcome::Matched) {
            forecast.missed += outcome == Outcome::Failed ? 0 : rows;
            forecast.lostMatches += before == noRow ? 0 : rows;
            continue;
        }
        const uint32_t key = places_[probe];
        const bool isExact = choices_[key].confidenceToMatch() == 1 && !choices_[key].isDecided;
        forecast.matched += rows;
        forecast.pairs += rows;
        forecast.conflicts += variants_[key] ? 0 : rows;
        if (before == noRow)
            forecast.recovered += rows;
        else if (!isExact && variants_[key] != sides_.variantOf(before))
            forecast.changedMatches += rows;
    }
    forecast.changedMatches += forecast.lostMatches;
    return forecast;
}

CauseCount SimilarTrial::causeOf(const RowList& probes) const {
    CauseCount cause{Cause::Similar, sides_.probes()->rowsWith(probes)};
    const size_t firstSimilar = sides_.matcher().equalParts() - parts_.size();
    for (const uint32_t probe : sides_.probes()->mostFrequent(probes, mostExamples)) {
        const SimilarChoice& choice = choices_[places_[probe]];
        const Candidate& best = choice.candidates.front();
        KeyExample example{sides_.probes()->cellsAt(probe), sides_.probes()->counts[probe]};
        example.match = example.key;
        for (size_t part = 0; part < parts_.size(); ++part)
            example.match[parts_[part]] = table_.partOfEntry(best.entry, firstSimilar + part);
        example.confidence = shownConfidence(best);
        example.doubt = choice.isMatch ? "" : wordsFor(best.doubt);
        cause.examples.push_back(std::move(example));
    }
    return cause;
}

}
