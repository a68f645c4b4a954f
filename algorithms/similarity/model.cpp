#include "algorithms/similarity/model.h"

#include "algorithms/similarity/fitted_weights.h"

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

/// A confidence of at most 0.45.
constexpr float mostForContradiction = -0.2F;

float scoreBy(const Network& network, const Evidence& evidence) {
    Network::Row sums = network.biases;
    for (size_t clue = 0; clue < Evidence::size; ++clue) {
        for (size_t sum = 0; sum < Network::sums; ++sum)
            sums[sum] += network.ofClues[clue][sum] * evidence.values[clue];
    }
    float score = sums[0] * network.ofSums[0];
    for (size_t sum = 1; sum < Network::sums; ++sum)
        score += network.ofSums[sum] * sums[sum] / std::sqrt(1 + sums[sum] * sums[sum]);
    return evidence.isCapped() ? std::min(score, mostForContradiction) : score;
}

}

float scoreOfMatch(const Evidence& evidence) {
    return scoreBy(matchNetwork, evidence);
}

float scoreOfDuplicate(const Evidence& evidence) {
    return scoreBy(duplicateNetwork, evidence);
}

void toConfidences(std::span<float> scores) {
    constexpr float highest = 60;
    float sum = 1;
    for (float& score : scores)
        sum += score = std::exp(std::min(score, highest));
    for (float& score : scores)
        score /= sum;
}

Doubt doubtAbout(const Evidence& evidence, float confidence, float ofBestOther) {
    using enum Clue;
    constexpr float clearLead = 1.5F;
    const bool isTied = ofBestOther * clearLead > confidence && confidence * clearLead > ofBestOther;
    const std::pair<bool, Doubt> doubts[] = {
        {evidence.conflict == Conflict::FirstPartEmpty, Doubt::FirstPartEmpty},
        {evidence.conflict == Conflict::Verbatim, Doubt::NotExact},
        {evidence.conflict == Conflict::Signs, Doubt::SignsDiffer},
        {evidence.conflict == Conflict::Titles, Doubt::TitlesDiffer},
        {evidence.conflict == Conflict::Negation, Doubt::Negated},
        {evidence[NumbersDiffer] > 0, Doubt::NumbersDiffer},
        {evidence[CodesDiffer] > 0, Doubt::CodesDiffer},
        {evidence[QualifiersDiffer] > 0, Doubt::WordsDiffer},
        {isTied, Doubt::EquallyNear},
        {ofBestOther > confidence, Doubt::OtherIsNearer},
        {evidence[WorstPartCovered] < 0.5F || evidence.conflict == Conflict::Part, Doubt::PartDiffers},
        {evidence[AsideReplaced] > 0, Doubt::WordsDiffer},
        {evidence[NumberOfKey] + evidence[NumberOfCandidate] > 0, Doubt::ExtraNumber},
        {evidence[RivalLead] > 0.1F, Doubt::OtherKeyIsNearer},
        {evidence[WeightOfKey] > 0, Doubt::KeyHasMore},
        {evidence[WeightOfCandidate] > 0, Doubt::CandidateHasMore},
        {evidence[Abbreviated] > 0, Doubt::Abbreviated},
        {evidence[Typos] > 0, Doubt::SpellingDiffers},
        {evidence[LegalFormsDiffer] > 0, Doubt::LegalFormsDiffer},
        {evidence[Reordered] > 0, Doubt::OrderDiffers}};
    const auto* found = std::ranges::find(doubts, true, &std::pair<bool, Doubt>::first);
    return found == std::end(doubts) ? Doubt::Crowded : found->second;
}

std::string_view wordsFor(Doubt doubt) {
    constexpr std::string_view words[] = {"numbers differ",
                                          "initials or codes differ",
                                          "two candidates are equally near",
                                          "another candidate is nearer",
                                          "another key is nearer to this candidate",
                                          "one part of the key differs",
                                          "words differ",
                                          "only one has a number",
                                          "the key has more words",
                                          "the candidate has more words",
                                          "a word may be abbreviated",
                                          "the spelling differs",
                                          "legal forms differ",
                                          "the words are in another order",
                                          "the table has other names like it",
                                          "another key has as good a claim to this candidate",
                                          "several rows of the table have this name",
                                          "such a text must match exactly",
                                          "signs differ",
                                          "titles differ",
                                          "one may be the opposite of the other",
                                          "the first part of one is empty"};
    return words[static_cast<size_t>(doubt)];
}

}
