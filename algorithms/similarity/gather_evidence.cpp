#include "algorithms/similarity/gather_evidence.h"

#include "algorithms/similarity/conflicts.h"

#include <bitset>
#include <utility>

namespace rowflow {
namespace {

using Change = WordPartner::Change;
using Way = WordPartner::Way;

float weightOf(const Word& word) {
    constexpr float ofMinorWord = 0.1F;
    constexpr float ofCharacter = 0.6F;
    constexpr float least = 0.05F;
    return std::max(least, word.rarity * (word.isMinor()                     ? ofMinorWord
                                          : word.kind == WordKind::Character ? ofCharacter
                                                                             : 1));
}

/// From 0 towards 1, which it is half way to at `half`.
float saturated(float value, float half) {
    return value / (value + half);
}

float flag(bool holds) {
    return holds ? 1 : 0;
}

void raise(float& value, float to) {
    value = std::max(value, to);
}

/// The most letters in a run of attached words that has a number, among the runs that the other name has
/// whole and among the rest.
struct Serials {
    float shared = 0;
    float own = 0;

    Serials(const Name& name, const WordPartners& partners) {
        for (size_t first = 0, end = 0; first < partners.size(); first = end) {
            bool hasNumber = false;
            bool isShared = true;
            do {
                hasNumber = hasNumber || name.words[end].kind == WordKind::Number;
                isShared = isShared && partners[end].way == Way::Same;
            } while (++end < partners.size() && name.words[end].isAttached);
            if (hasNumber)
                raise(isShared ? shared : own, static_cast<float>(name.lettersOf(first, end - 1).size()));
        }
    }
};

/// What the words of one name show, given their partners in the other.
struct Side {
    struct Coverage {
        float all = 0;
        float shared = 0;
        float share() const { return all > 0 ? shared / all : 0; }
    };

    Serials serials;
    Coverage coverage;
    boost::container::small_vector<Coverage, 4> parts;
    float rarestShared = 0;
    float uniqueShared = 0;
    float abbreviated = 0;
    /// Of the words without a partner.
    float ownWeight = 0;
    float rarestOwn = 0;
    float rarestOwnOutsideBrackets = 0;
    float rarestOwnKnown = 0;
    bool hasOwnUnknown = false;
    bool hasOwnNumber = false;
    bool hasOwnCode = false;
    bool hasOwnQualifier = false;
    bool hasOwnName = false;
    bool hasNumber = false;
    bool hasCutWord = false;
    bool hasOwnLegalForm = false;
    bool sharesLegalForm = false;
    bool isFirstWordOwn = false;
    bool hasOnlySameWords = true;
    float words = 0;
    float initials = 0;
    float characters = 0;

    Side(const Name& name, const WordPartners& partners, const Name& other) : serials(name, partners) {
        for (size_t place = 0; place < name.words.size(); ++place) {
            const Word& word = name.words[place];
            const WordPartner& partner = partners[place];
            const float weight = weightOf(word);
            parts.resize(word.part + 1U);
            for (Coverage* sum : {&coverage, &parts.back()}) {
                sum->all += weight;
                sum->shared += weight * partner.likeness;
            }
            raise(rarestShared, weight * partner.likeness);
            raise(uniqueShared, word.kind == WordKind::Plain && word.rarity == 1 ? partner.likeness : 0);
            abbreviated += partner.way == Way::Abbreviation ? weight : 0;
            hasNumber = hasNumber || word.kind == WordKind::Number;
            hasCutWord =
                hasCutWord || (partner.way == Way::Abbreviation && word.size > 2 && !word.isBeforePoint &&
                               other.lettersOf(other.words[partner.word]).starts_with(name.lettersOf(word)));
            if (word.kind == WordKind::LegalForm)
                (partner.exists() ? sharesLegalForm : hasOwnLegalForm) = true;
            if (word.isMinor())
                continue;
            isFirstWordOwn = words == 0 ? !partner.exists() : isFirstWordOwn;
            words += 1;
            initials += flag(word.kind == WordKind::Plain && word.size == 1);
            characters += flag(word.kind == WordKind::Character);
            hasOnlySameWords = hasOnlySameWords && partner.way == Way::Same;
            if (!partner.exists())
                addOwn(word, weight);
        }
    }

    void addOwn(const Word& word, float weight) {
        ownWeight += weight;
        raise(rarestOwn, weight);
        raise(rarestOwnOutsideBrackets, word.isInBrackets ? 0 : weight);
        raise(rarestOwnKnown, word.isKnown && !word.isInBrackets ? weight : 0);
        hasOwnUnknown = hasOwnUnknown || !word.isKnown;
        hasOwnQualifier = hasOwnQualifier || word.kind == WordKind::Qualifier;
        hasOwnNumber = hasOwnNumber || word.kind == WordKind::Number;
        const bool isCode = word.kind == WordKind::Code || (word.kind == WordKind::Plain && word.size == 1);
        hasOwnCode = hasOwnCode || isCode;
        hasOwnName =
            hasOwnName || !(isCode || word.kind == WordKind::Number || word.kind == WordKind::Qualifier);
    }
};

/// Names that have different words as well may be two descriptions of one thing.
bool contradict(const Side& key, const Side& candidate) {
    if (key.hasOwnName || candidate.hasOwnName)
        return false;
    if (key.ownWeight > 0 && candidate.ownWeight > 0)
        return true;
    // "S21+" is not "S21", nor "15 Pro" "15". But a colour adds nothing to a whole model number.
    constexpr float shortestModelNumber = 6;
    const Side& longer = key.ownWeight > 0 ? key : candidate;
    const bool isVariant = longer.hasOwnQualifier || (longer.hasOwnCode && longer.serials.own > 0);
    return isVariant && key.hasNumber && candidate.hasNumber && longer.serials.shared < shortestModelNumber;
}

void addCluesOfSides(const Side& key, const Side& candidate, Evidence& evidence) {
    using enum Clue;
    evidence[KeyCovered] = key.coverage.share();
    evidence[CandidateCovered] = candidate.coverage.share();
    evidence[WorstPartCovered] = 1;
    const size_t parts = std::min(key.parts.size(), candidate.parts.size());
    for (size_t part = 0; std::max(key.parts.size(), candidate.parts.size()) > 1 && part < parts; ++part) {
        if (key.parts[part].all > 0 && candidate.parts[part].all > 0)
            evidence[WorstPartCovered] = std::min(
                evidence[WorstPartCovered], std::max(key.parts[part].share(), candidate.parts[part].share()));
    }
    evidence[SharedWeight] = saturated(candidate.coverage.shared, 2);
    evidence[RarestShared] = candidate.rarestShared;
    evidence[UniqueShared] = candidate.uniqueShared;
    evidence[SameWords] = flag(key.hasOnlySameWords && candidate.hasOnlySameWords);
    evidence[AllWordsPaired] = flag(key.ownWeight == 0 && candidate.ownWeight == 0);
    evidence[RarestOfKey] = key.rarestOwnOutsideBrackets;
    evidence[RarestOfCandidate] = candidate.rarestOwnOutsideBrackets;
    evidence[WeightOfKey] = saturated(key.ownWeight, 1);
    evidence[WeightOfCandidate] = saturated(candidate.ownWeight, 1);
    evidence[WordReplaced] = std::min(key.rarestOwnOutsideBrackets, candidate.rarestOwnOutsideBrackets);
    evidence[AsideReplaced] = std::min(key.rarestOwn, candidate.rarestOwn);
    evidence[KnownWordOfKey] = key.rarestOwnKnown;
    evidence[NewWordOfKey] = flag(key.hasOwnUnknown);
    evidence[FirstWordUnpaired] = (flag(key.isFirstWordOwn) + flag(candidate.isFirstWordOwn)) / 2;
    evidence[NumbersDiffer] = flag(key.hasOwnNumber && candidate.hasOwnNumber);
    evidence[NumberOfKey] = flag(key.hasOwnNumber);
    evidence[NumberOfCandidate] = flag(candidate.hasOwnNumber);
    evidence[CodesDiffer] = flag(key.hasOwnCode && candidate.hasOwnCode);
    evidence[CodeOfOne] = flag(key.hasOwnCode || candidate.hasOwnCode);
    evidence[QualifiersDiffer] = flag(key.hasOwnQualifier && candidate.hasOwnQualifier);
    evidence[QualifierOfOne] = flag(key.hasOwnQualifier || candidate.hasOwnQualifier);
    evidence[Contradiction] = flag(contradict(key, candidate));
    evidence[SerialShared] = saturated(std::min(key.serials.shared, candidate.serials.shared), 6);
    evidence[SerialAltered] = saturated(std::min(key.serials.own, candidate.serials.own), 6);
    evidence[CutShort] = flag(key.hasCutWord || candidate.hasCutWord);
    evidence[LongerInKey] = flag(candidate.hasCutWord);
    evidence[HasNumbers] = flag(candidate.hasNumber);
    evidence[LegalFormsDiffer] =
        flag(key.hasOwnLegalForm && candidate.hasOwnLegalForm && !key.sharesLegalForm);
    evidence[Abbreviated] = candidate.abbreviated / candidate.coverage.all;
    evidence[Unspaced] = key.characters / key.words;
    evidence[Words] = saturated(std::min(key.words, candidate.words), 3);
}

void addCluesOfPairs(const Name& key, const WordPartners& partners, Evidence& evidence) {
    using enum Clue;
    float edits = 0;
    float paired = 0;
    float reordered = 0;
    size_t previous = 0;
    size_t previousNumber = 0;
    for (size_t place = 0; place < key.words.size(); ++place) {
        const Word& word = key.words[place];
        const WordPartner& partner = partners[place];
        if (!partner.exists() || word.isMinor())
            continue;
        paired += 1;
        reordered += flag(partner.word < std::exchange(previous, partner.word));
        // Flat 2 of house 14 is not flat 14 of house 2, but a year or a postcode may stand anywhere.
        const bool hasUnit = place + 1 < key.words.size() && key.words[place + 1].kind == WordKind::Code;
        if (word.kind == WordKind::Number && word.size <= 3 && !hasUnit &&
            partner.word < std::exchange(previousNumber, partner.word)) {
            evidence[NumbersDiffer] = evidence[NumberOfKey] = evidence[NumberOfCandidate] = 1;
            raise(evidence[Contradiction], evidence[AllWordsPaired]);
            evidence[SameWords] = evidence[AllWordsPaired] = 0;
        }
        if (partner.way != Way::Typo)
            continue;
        edits += static_cast<float>(partner.edits);
        raise(evidence[WorstTypo], (1 - partner.likeness) * 3);
        raise(evidence[TypoIsWord], flag(word.isKnown));
        raise(evidence[Respelled], flag(partner.change != Change::Slip));
        raise(evidence[LetterReplaced], flag(partner.change >= Change::Letter));
        raise(evidence[StartDiffers], flag(partner.change == Change::Start));
        raise(evidence[EndingDiffers], flag(partner.change == Change::Ending));
    }
    evidence[Typos] = saturated(edits, 2);
    evidence[Reordered] = paired > 1 ? reordered / (paired - 1) : 0;
}

/// Mario is not Maria, nor Gambia Zambia, and a name this short has nothing else to go by.
bool mayBeLookalikes(const Side& key, const Side& candidate, const Evidence& evidence) {
    using enum Clue;
    const float words = std::max(key.words - key.initials, candidate.words - candidate.initials);
    const bool hasSeveralTypos = evidence[Typos] > saturated(1, 2);
    return (words <= 2 && evidence[EndingDiffers] + evidence[CutShort] > 0) ||
           (words <= 1 && (evidence[StartDiffers] > 0 || hasSeveralTypos));
}

void addCluesOfWords(const PairedPart& key, const PairedPart& candidate, Evidence& evidence) {
    const Side keySide(key.name, key.partners, candidate.name);
    const Side candidateSide(candidate.name, candidate.partners, key.name);
    addCluesOfSides(keySide, candidateSide, evidence);
    addCluesOfPairs(key.name, key.partners, evidence);
    raise(evidence[Clue::Contradiction], flag(mayBeLookalikes(keySide, candidateSide, evidence)));
}

/// By itself Joan may be a typo of John. At one address they are as likely to be two people.
bool mayBeRelatives(const Evidence& evidence) {
    using enum Clue;
    // One letter in four.
    constexpr float largeTypo = 0.75F;
    return evidence[Words] <= saturated(2, 3) &&
           (evidence[TypoIsWord] > 0 || (evidence[LetterReplaced] > 0 && evidence[WorstTypo] >= largeTypo));
}

/// Each of several similar keys must hold by itself, or a shared address would make one of a whole household.
Conflict conflictAmongParts(const Name& key, const Name& candidate) {
    if (key.words.front().part > 0 || candidate.words.front().part > 0)
        return Conflict::FirstPartEmpty;
    for (size_t part = 0; part <= key.words.back().part; ++part) {
        const Name own = key.part(part);
        const Name other = candidate.part(part);
        if (own.words.empty() || other.words.empty())
            continue;
        const auto [ofOwn, ofOther] = pairWords(own, other);
        if (const Conflict conflict = conflictBetween({own, ofOwn}, {other, ofOther});
            conflict != Conflict::None)
            return conflict;
        Evidence evidence;
        addCluesOfWords({own, ofOwn}, {other, ofOther}, evidence);
        if (evidence[Clue::Contradiction] > 0 || evidence[Clue::AsideReplaced] > 0 ||
            mayBeRelatives(evidence))
            return Conflict::Part;
    }
    return Conflict::None;
}

float coverageIn(const Evidence& evidence) {
    return (evidence[Clue::KeyCovered] + evidence[Clue::CandidateCovered]) / 2;
}

/// A bit for each of the key's first words that a candidate has.
using SharedWords = std::bitset<64>;

SharedWords sharedWordsOf(const Name& key, const WordPartners& partners) {
    SharedWords shared;
    for (size_t word = 0; word < std::min(partners.size(), shared.size()); ++word)
        shared[word] = partners[word].exists() && !key.words[word].isMinor();
    return shared;
}

void addCluesOfLetters(const Name& key, const Name& candidate, Evidence& evidence) {
    const std::u32string_view first = key.lettersOf(0, key.words.size() - 1);
    const std::u32string_view second = candidate.lettersOf(0, candidate.words.size() - 1);
    evidence[Clue::SameLetters] = evidence[Clue::SameWords] * flag(first == second);
    evidence[Clue::SameStart] =
        saturated(static_cast<float>(std::ranges::mismatch(first, second).in1 - first.begin()), 8);
}

void addCluesOfOthers(const Name& key, size_t place, std::span<const SharedWords> shared, EvidenceList& all) {
    using enum Clue;
    Evidence& evidence = all[place];
    float bestCoverage = 0;
    float siblings = 0;
    SharedWords elsewhere;
    for (size_t other = 0; other < all.size(); ++other) {
        if (other == place)
            continue;
        raise(evidence[RunnerUp], all[other][Cosine]);
        raise(bestCoverage, coverageIn(all[other]));
        elsewhere |= shared[other];
        siblings += flag((shared[place] & ~shared[other]).none());
    }
    for (size_t word = 0; word < std::min(key.words.size(), elsewhere.size()); ++word) {
        if (shared[place][word] != elsewhere[word])
            raise(evidence[elsewhere[word] ? SharedElsewhere : SharedOnlyHere], weightOf(key.words[word]));
    }
    evidence[CosineLead] = evidence[Cosine] - evidence[RunnerUp];
    evidence[CoverageLead] = coverageIn(evidence) - bestCoverage;
    evidence[Siblings] = saturated(siblings, 1);
}

}

EvidenceList gatherEvidence(const Name& key, const Neighbours& neighbours, const NameList& entries,
                            size_t tableSize) {
    // The largest that the model was fitted on.
    constexpr size_t largestTable = 10'000;
    const float size = 1 - rarityOf(std::min(tableSize, largestTable), largestTable);
    EvidenceList all(neighbours.size());
    std::array<SharedWords, mostNeighbours> shared;
    for (size_t place = 0; place < all.size(); ++place) {
        const Name& candidate = entries[neighbours[place].entry];
        const auto [ofKey, ofCandidate] = pairWords(key, candidate);
        Evidence& evidence = all[place];
        evidence[Clue::Cosine] = neighbours[place].cosine;
        evidence[Clue::TableSize] = size;
        addCluesOfWords({key, ofKey}, {candidate, ofCandidate}, evidence);
        const bool hasSeveralParts = key.words.back().part > 0 || candidate.words.back().part > 0;
        evidence.conflict = hasSeveralParts ? conflictAmongParts(key, candidate)
                                            : conflictBetween({key, ofKey}, {candidate, ofCandidate});
        addCluesOfLetters(key, candidate, evidence);
        shared[place] = sharedWordsOf(key, ofKey);
    }
    for (size_t place = 0; place < all.size(); ++place)
        addCluesOfOthers(key, place, shared, all);
    return all;
}

}
