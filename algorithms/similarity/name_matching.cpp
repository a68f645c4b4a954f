#include "algorithms/similarity/name_matching.h"

#include <bit>
#include <utility>

namespace rowflow {
namespace {

void raiseAtomically(std::atomic<uint64_t>& value, uint64_t to) {
    uint64_t seen = value.load(std::memory_order_relaxed);
    while (seen < to && !value.compare_exchange_weak(seen, to, std::memory_order_relaxed)) {
    }
}

uint32_t claimantIn(uint64_t claim) {
    return static_cast<uint32_t>(claim);
}

}

NameMatching::NameMatching(const NameIndex& index, NameList keys, const ScopeOf& scopeOf, bool learnsFromKeys,
                           const Workers& workers)
    : index_(index), keys_(std::move(keys)), found_(keys_.size()),
      claims_(learnsFromKeys ? index.entries().size() : 0) {
    // A few spellings of one name do not make its words common.
    constexpr size_t spellingsOfName = 3;
    const InvertedIndex words = learnsFromKeys ? indexOfWords(keys_, workers) : InvertedIndex();
    workers.forEach(keys_.size(), [&](uint32_t key) {
        const SearchScope scope = scopeOf(key);
        index.weighWords(keys_[key]);
        found_[key] = {index.nearest(keys_[key], scope), scope.end - scope.begin};
        for (Word& word : keys_[key].words)
            word.rarity = std::min(word.rarity, rarityOf(words.find(word.hash).size() / spellingsOfName,
                                                         keys_.size() / spellingsOfName));
    });
    if (!learnsFromKeys)
        return;
    noteClaims(workers);
    surveyKeys(workers);
}

void NameMatching::noteClaims(const Workers& workers) {
    for (const bool isFirst : {true, false}) {
        workers.forEach(keys_.size(), [&](uint32_t key) {
            if (neighboursOf(key).empty())
                return;
            const Neighbour nearest = neighboursOf(key).front();
            const uint64_t claim =
                uint64_t{std::bit_cast<uint32_t>(nearest.cosine)} << 32 | mixedBits(keys_[key].hash());
            Claims& claims = claims_[nearest.entry];
            if (isFirst || claimantIn(claims.first) != claimantIn(claim))
                raiseAtomically(isFirst ? claims.first : claims.second, claim);
        });
    }
}

float NameMatching::cosineOfRival(uint32_t key, uint32_t entry) const {
    const Claims& claims = claims_[entry];
    const uint64_t rival =
        claimantIn(claims.first) == mixedBits(keys_[key].hash()) ? claims.second : claims.first;
    return std::bit_cast<float>(static_cast<uint32_t>(rival >> 32));
}

void NameMatching::surveyKeys(const Workers& workers) {
    using enum Clue;
    std::atomic<size_t> contested = 0;
    std::atomic<size_t> plausible = 0;
    std::atomic<size_t> mistyped = 0;
    workers.forEachStretch(keys_.size(), [&](uint32_t begin, uint32_t end) {
        std::array<size_t, 3> own{};
        for (uint32_t key = begin; key < end; ++key) {
            if (neighboursOf(key).empty())
                continue;
            const Neighbour nearest = neighboursOf(key).front();
            const Evidence evidence = gatherEvidence(keys_[key], {nearest}, index_.entries(), 1).front();
            own[0] += cosineOfRival(key, nearest.entry) > nearest.cosine ? 1 : 0;
            own[1] += evidence[AsideReplaced] == 0 || evidence[SerialShared] >= 0.5F ? 1 : 0;
            own[2] += evidence[AllWordsPaired] > 0 && evidence[Typos] > 0 ? 1 : 0;
        }
        contested += own[0];
        plausible += own[1];
        mistyped += own[2];
    });
    // A short list is taken to be like most.
    const auto shareOf = [this](size_t count, float usual) {
        constexpr float unseenKeys = 20;
        return (static_cast<float>(count) + unseenKeys * usual) /
               (static_cast<float>(keys_.size()) + unseenKeys);
    };
    constexpr float fewPlausible = 0.25F;
    survey_ = {shareOf(contested, 0.2F), std::min(shareOf(plausible, 0.4F) / fewPlausible, 1.0F),
               shareOf(mistyped, 0.2F)};
}

EvidenceList NameMatching::evidenceOf(uint32_t key) const {
    const Neighbours& neighbours = neighboursOf(key);
    EvidenceList all = gatherEvidence(keys_[key], neighbours, index_.entries(), found_[key].tableSize);
    for (size_t place = 0; place < all.size(); ++place) {
        Evidence& evidence = all[place];
        evidence[Clue::Alone] = claims_.empty() ? 1 : 0;
        evidence[Clue::Mistyped] = survey_.mistyped;
        evidence[Clue::Plausible] = survey_.plausible;
        evidence[Clue::Contested] = survey_.contested;
        evidence[Clue::RivalCosine] = claims_.empty() ? 0 : cosineOfRival(key, neighbours[place].entry);
        evidence[Clue::RivalLead] = std::max(0.0F, evidence[Clue::RivalCosine] - evidence[Clue::Cosine]);
    }
    return all;
}

Candidates NameMatching::candidatesOf(uint32_t key) const {
    const EvidenceList evidence = evidenceOf(key);
    std::array<float, mostNeighbours> confidences{};
    std::ranges::transform(evidence, confidences.begin(), scoreOfMatch);
    toConfidences(std::span(confidences).first(evidence.size()));
    Candidates candidates;
    for (size_t place = 0; place < evidence.size(); ++place) {
        const float confidence = std::exchange(confidences[place], 0);
        candidates.push_back({neighboursOf(key)[place].entry, confidence,
                              doubtAbout(evidence[place], confidence, std::ranges::max(confidences)),
                              evidence[place].isCapped()});
        confidences[place] = confidence;
    }
    std::sort(candidates.begin(), candidates.end(), isLikelier);
    return candidates;
}

}
