#include "nodes/enrich/lookup/similar/similar_choices.h"

#include "nodes/enrich/lookup/similar/decision_index.h"

#include <cmath>
#include <utility>

namespace rowflow {
namespace {

/// Below this a candidate is not worth a person's look.
constexpr double leastPlausible = 0.05;
/// Below this it adds nothing to another.
constexpr float leastCounted = 0.005F;

Candidate certain(uint32_t entry) {
    return {entry, 1, Doubt::Taken};
}

class MatchChoosing {
public:
    MatchChoosing(const SimilarTable& table, std::span<const std::string_view> keys,
                  const SimilarPolicy& policy, const Workers& workers)
        : table_(table), keys_(keys), policy_(policy), workers_(workers), choices_(keys.size()) {}

    SimilarChoices choose() && {
        std::vector<const Decision*> stale = findAcceptedEntries();
        const NameMatching matching(
            table_.index(), table_.namesOf(keys_, workers_),
            [this](uint32_t key) { return settleOrScope(key); }, policy_.learnsFromKeys, workers_);
        workers_.forEachStretch(keys_.size(), [&](uint32_t begin, uint32_t end) {
            for (uint32_t key = begin; key < end; ++key)
                score(key, matching);
            if (table_.lookup().chooser.rule() != MatchChooser::Rule::MustAgree)
                return;
            if (!policy_.oneToOne)
                poolAgreeing(begin, end);
            barRepeatedNames(begin, end);
        });
        if (policy_.oneToOne)
            barWeakerClaims();
        workers_.forEach(keys_.size(), [this](uint32_t key) { conclude(choices_[key]); });
        return {std::move(choices_), std::move(stale)};
    }

private:
    using FoundDecisions = std::vector<DecisionIndex::Found>;

    FoundDecisions decisionsOn(uint32_t key) const {
        if (policy_.decisions.empty())
            return {};
        return decisions_.find(table_.textOfKey(keys_[key]), table_.groupSuffixOf(keys_[key]));
    }

    /// Null if there is none.
    const DecisionIndex::Found* decisionFor(uint32_t entry, const FoundDecisions& decisions) const {
        const auto found = std::ranges::find_if(decisions, [&](const DecisionIndex::Found& one) {
            return one.decision->candidate == table_.textOfEntry(entry);
        });
        return found == decisions.end() ? nullptr : &*found;
    }

    bool isRejected(uint32_t entry, const FoundDecisions& decisions) const {
        const DecisionIndex::Found* found = decisionFor(entry, decisions);
        return found && !found->decision->isMatch;
    }

    /// Only the rejection of that very pair overrules an exact match.
    std::optional<uint32_t> exactEntry(uint32_t key, const SearchScope& scope,
                                       const FoundDecisions& decisions) const {
        const std::optional<uint32_t> exact = table_.exactEntry(keys_[key], scope);
        return exact && isRejected(*exact, decisions) && decisionFor(*exact, decisions)->isOnSpelling
                   ? std::nullopt
                   : exact;
    }

    std::optional<uint32_t> acceptedEntry(const SearchScope& scope, const FoundDecisions& decisions) const {
        std::optional<uint32_t> accepted;
        for (const auto& [decision, isOnSpelling] : decisions) {
            if (!decision->isMatch)
                continue;
            const std::set<uint32_t>& entries = accepted_.at(decision->candidate);
            if (const auto first = entries.lower_bound(scope.begin);
                first != entries.end() && isInScope(*first, scope))
                accepted = *first;
        }
        return accepted;
    }

    /// Gives the decisions for which there are none.
    std::vector<const Decision*> findAcceptedEntries() {
        std::vector<const Decision*> all;
        for (const auto& [key, decisions] : policy_.decisions) {
            for (const Decision& decision : decisions) {
                if (decision.isMatch)
                    accepted_.try_emplace(all.emplace_back(&decision)->candidate);
            }
        }
        std::mutex mutex;
        workers_.forEach(all.empty() ? 0 : table_.size(), [&](uint32_t entry) {
            if (const auto found = accepted_.find(table_.textOfEntry(entry)); found != accepted_.end()) {
                const std::lock_guard lock(mutex);
                found->second.insert(entry);
            }
        });
        std::erase_if(all,
                      [&](const Decision* decision) { return !accepted_.at(decision->candidate).empty(); });
        return all;
    }

    /// A key that a decision or an exact match settles is sought only there, so that it counts as a rival.
    SearchScope settleOrScope(uint32_t key) {
        SearchScope scope = table_.scopeOf(keys_[key]);
        const FoundDecisions decisions = decisionsOn(key);
        const std::optional<uint32_t> exact = exactEntry(key, scope, decisions);
        const std::optional<uint32_t> settled = exact ? exact : acceptedEntry(scope, decisions);
        if (!settled)
            return scope;
        SimilarChoice& choice = choices_[key];
        const DecisionIndex::Found* found = decisionFor(*settled, decisions);
        choice.isExact = exact.has_value();
        choice.isDecided = found && found->isOnSpelling;
        choice.candidates = {certain(*settled)};
        return {*settled, *settled + 1};
    }

    /// A rejected candidate's chance does not pass to the others, so saying no never makes a match.
    void score(uint32_t key, const NameMatching& matching) {
        SimilarChoice& choice = choices_[key];
        if (!choice.candidates.empty())
            return;
        const FoundDecisions decisions = decisionsOn(key);
        for (Candidate candidate : matching.candidatesOf(key)) {
            candidate.confidence = std::min(candidate.confidence, mostUnsettled);
            if (candidate.confidence >= leastCounted && !isRejected(candidate.entry, decisions))
                choice.candidates.push_back(candidate);
        }
    }

    /// Candidates that agree in the fetched fields count as one, as a table's aliases of one thing should.
    void poolAgreeing(uint32_t begin, uint32_t end) {
        std::vector<SimilarTable::Pair> pairs;
        for (uint32_t key = begin; key < end; ++key) {
            for (const Candidate& candidate : choices_[key].candidates) {
                if (choices_[key].candidates.size() > 1)
                    pairs.push_back({keys_[key], candidate.entry});
            }
        }
        const Answers answers = table_.answersFor(pairs);
        const std::string_view* own = answers->texts();
        for (uint32_t key = begin; key < end; ++key) {
            auto& candidates = choices_[key].candidates;
            if (candidates.size() < 2)
                continue;
            for (size_t place = 1; place < candidates.size(); ++place) {
                Candidate& first = candidates[std::find(own, own + place, own[place]) - own];
                if (&first != &candidates[place] && !isError(own[place]) && !first.isContradicted &&
                    !candidates[place].isContradicted)
                    first.confidence = std::min(
                        mostUnsettled, first.confidence + std::exchange(candidates[place].confidence, 0));
            }
            own += candidates.size();
            std::sort(candidates.begin(), candidates.end(), isLikelier);
        }
    }

    /// Rows that share a name and differ in their fields are equally near. Once the name is accepted, they
    /// are an error like any other Lookup's.
    void barRepeatedNames(uint32_t begin, uint32_t end) {
        RowList keys;
        std::vector<SimilarTable::Pair> pairs;
        for (uint32_t key = begin; key < end; ++key) {
            if (choices_[key].candidates.empty() || choices_[key].isDecided)
                continue;
            keys.push_back(key);
            pairs.push_back({keys_[key], choices_[key].candidates.front().entry});
        }
        const Answers answers = table_.answersFor(pairs);
        for (size_t place = 0; place < keys.size(); ++place) {
            if (const std::string_view answer = answers->texts()[place];
                !answer.empty() && kindOf(answer) == AnswerKind::Conflict)
                choices_[keys[place]].bar = Doubt::Repeated;
        }
    }

    /// An entry goes to the key with the best claim, and to none where different keys share that.
    void barWeakerClaims() {
        struct Claim {
            uint32_t entry;
            float weakness;
            uint64_t claimant;
            uint32_t key;
            auto operator<=>(const Claim&) const = default;
        };
        std::vector<Claim> claims(keys_.size());
        workers_.forEach(keys_.size(), [&](uint32_t key) {
            const SimilarChoice& choice = choices_[key];
            claims[key] = choice.candidates.empty()
                              ? Claim{noRow, 0, 0, key}
                              : Claim{choice.candidates.front().entry,
                                      choice.isExact     ? -3
                                      : choice.isDecided ? -2
                                                         : -choice.candidates.front().confidence,
                                      table_.hashWithoutRanges(keys_[key]), key};
        });
        workers_.sort(claims);
        for (auto best = claims.begin(); best != claims.end() && best->entry != noRow;) {
            const auto end = std::find_if(best, claims.end(),
                                          [&](const Claim& claim) { return claim.entry != best->entry; });
            const bool isShared = std::any_of(best, end, [&](const Claim& claim) {
                return claim.weakness == best->weakness && claim.claimant != best->claimant;
            });
            for (const uint64_t winner = best->claimant; best != end; ++best) {
                if (isShared || best->claimant != winner)
                    choices_[best->key].bar = Doubt::Taken;
            }
        }
    }

    void conclude(SimilarChoice& choice) const {
        auto& candidates = choice.candidates;
        const double least = std::min(leastPlausible, policy_.minConfidence);
        while (!candidates.empty() && shownConfidence(candidates.back()) < least)
            candidates.pop_back();
        if (candidates.empty() || shownConfidence(candidates.front()) < policy_.minConfidence)
            return;
        choice.isMatch = !choice.bar;
        candidates.front().doubt = choice.bar.value_or(candidates.front().doubt);
    }

    static constexpr float mostUnsettled = 0.9999F;

    const SimilarTable& table_;
    std::span<const std::string_view> keys_;
    const SimilarPolicy& policy_;
    const Workers& workers_;
    DecisionIndex decisions_{policy_.decisions, table_.hasEqualKeys()};
    std::vector<SimilarChoice> choices_;
    /// By the text of an accepted candidate.
    std::map<std::string, std::set<uint32_t>> accepted_;
};

PackedRows packConfidences(std::span<const double> confidences) {
    auto column = makeColumn({Type::Float}, confidences.size());
    std::ranges::copy(confidences, column->values<double>());
    return packRows(std::array<ColumnPtr, 1>{column}, confidences.size());
}

}

double shownConfidence(const Candidate& candidate) {
    constexpr double steps = 1000;
    return std::floor(candidate.confidence * steps) / steps;
}

double SimilarChoice::confidenceToMatch() const {
    return candidates.empty() || bar ? 0 : shownConfidence(candidates.front());
}

SimilarChoices chooseMatches(const SimilarTable& table, std::span<const std::string_view> keys,
                             const SimilarPolicy& policy, const Workers& workers) {
    return MatchChoosing(table, keys, policy, workers).choose();
}

Answers answersOfChoices(const SimilarTable& table, std::span<const std::string_view> keys,
                         std::span<const SimilarChoice> choices) {
    RowList matched;
    std::vector<SimilarTable::Pair> pairs;
    std::vector<double> confidences;
    for (uint32_t key = 0; key < keys.size(); ++key) {
        if (!choices[key].isMatch)
            continue;
        matched.push_back(key);
        pairs.push_back({keys[key], choices[key].candidates.front().entry});
        confidences.push_back(choices[key].confidenceToMatch());
    }
    const Answers found = table.answersFor(pairs);
    const PackedRows cells = packConfidences(confidences);
    Answers answers = makeAnswers(keys.size());
    for (size_t place = 0; place < matched.size(); ++place) {
        std::string answer(found->texts()[place]);
        if (!answer.empty() && kindOf(answer) == AnswerKind::One) {
            answer += cells.row(place);
        } else if (!answer.empty() && kindOf(answer) == AnswerKind::Many) {
            std::vector<std::string> rows;
            for (const char* cursor = answer.data() + 1; cursor != answer.data() + answer.size();)
                rows.push_back(answerOf(AnswerKind::One, packed::readText(cursor)).append(cells.row(place)));
            answer = answerOfMany(std::vector<std::string_view>(rows.begin(), rows.end()));
        }
        answers->setText(matched[place], answer);
    }
    return answers;
}

double confidenceIn(std::string_view answer) {
    static const size_t size = packConfidences(std::array{1.0}).row(0).size();
    const char* cursor = answer.empty() || isError(answer) ? nullptr : answer.data() + answer.size() - size;
    return packed::read({Type::Float}, {&cursor, 1})->values<double>()[0];
}

}
