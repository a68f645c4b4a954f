#include "algorithms/similarity/name_groups.h"

#include "algorithms/matching/key_matcher.h"
#include "algorithms/similarity/model.h"

#include <numeric>

namespace rowflow {
namespace {

bool isCommoner(const CountedText& a, const CountedText& b) {
    return std::tie(a.scope, b.rows, a.text) < std::tie(b.scope, a.rows, b.text);
}

/// Two mistypings of one name may differ in their letters, but not in these.
bool areOtherThings(const Evidence& evidence) {
    return evidence.conflict == Conflict::Signs || evidence.conflict == Conflict::Titles ||
           evidence.conflict == Conflict::Negation || evidence[Clue::NumbersDiffer] > 0 ||
           evidence[Clue::CodesDiffer] > 0 || evidence[Clue::QualifiersDiffer] > 0;
}

}

NameGroups::NameGroups(NameList names, std::span<const CountedText> texts, const Workers& workers)
    : workers_(workers), texts_(texts), entryOfText_(texts.size()) {
    struct Member {
        CountedText counts;
        uint64_t words;
        uint32_t text;
        uint32_t majorWords;
    };
    std::vector<Member> members(texts.size());
    workers.forEach(texts.size(), [&](uint32_t text) {
        const Name& name = names[text];
        // Texts without a word in their first part, such as "-" and "?", have nothing in common.
        members[text] = {
            texts[text], name.part(0).words.empty() ? hashKey(texts[text].text) : name.hash(), text,
            static_cast<uint32_t>(std::ranges::count_if(name.words, std::not_fn(&Word::isMinor)))};
    });
    workers.sort(members, [](const Member& a, const Member& b) {
        return a.words != b.words ? a.words < b.words : isCommoner(a.counts, b.counts);
    });
    std::vector<Member> entries;
    for (const Member& member : members) {
        if (entries.empty() || entries.back().words != member.words ||
            entries.back().counts.scope != member.counts.scope) {
            entries.push_back(member);
        } else {
            entries.back().counts.rows += member.counts.rows;
        }
        entryOfText_[member.text] = entries.back().text;
    }
    // Among equals the fuller name leads, or "Store" would gather both "Store 12" and "Store 13".
    workers.sort(entries, [](const Member& a, const Member& b) {
        return std::tie(a.counts.scope, b.counts.rows, b.majorWords, a.counts.text) <
               std::tie(b.counts.scope, a.counts.rows, a.majorWords, b.counts.text);
    });
    textOfEntry_.resize(entries.size());
    std::vector<uint32_t> places(texts.size());
    workers.forEach(entries.size(), [&](uint32_t entry) {
        textOfEntry_[entry] = entries[entry].text;
        places[entries[entry].text] = entry;
    });
    workers.forEach(texts.size(), [&](uint32_t text) { entryOfText_[text] = places[entryOfText_[text]]; });
    names.select(textOfEntry_);
    index_.emplace(std::move(names), workers);
}

std::pair<Neighbours, EvidenceList> NameGroups::compare(uint32_t entry) const {
    const auto scopeOf = [this](uint32_t text) { return texts_[text].scope; };
    const uint64_t scope = scopeOf(textOf(entry));
    const auto first = std::ranges::lower_bound(textOfEntry_, scope, {}, scopeOf);
    const auto end = std::ranges::upper_bound(textOfEntry_, scope, {}, scopeOf);
    const Name& own = index_->entries()[entry];
    Neighbours neighbours =
        index_->nearest(own, {static_cast<uint32_t>(first - textOfEntry_.begin()), entry});
    // The list has all of a name's own words. What tells is whether another name has them too.
    std::vector<Word> words(own.words.begin(), own.words.end());
    for (Word& word : words)
        word.isKnown = word.rarity < 1;
    return {neighbours, gatherEvidence({own.letters, words}, neighbours, index_->entries(), end - first)};
}

std::vector<uint32_t> NameGroups::commonestTexts(float minConfidence) const {
    struct Link {
        uint32_t entry;
        float score;
        bool isOtherThing;
    };
    constexpr float negligibleScore = -6;
    std::vector<boost::container::static_vector<Link, mostNeighbours>> links(entries());
    workers_.forEach(entries(), [&](uint32_t entry) {
        const auto [neighbours, evidence] = compare(entry);
        for (size_t place = 0; place < neighbours.size(); ++place) {
            const Link link{neighbours[place].entry, scoreOfDuplicate(evidence[place]),
                            areOtherThings(evidence[place])};
            if (link.score > negligibleScore || link.isOtherThing)
                links[entry].push_back(link);
        }
    });

    std::vector<uint32_t> leaders(entries());
    std::iota(leaders.begin(), leaders.end(), 0);
    for (uint32_t entry = 0; entry < entries(); ++entry) {
        boost::container::static_vector<uint32_t, mostNeighbours> near;
        std::array<float, mostNeighbours> confidences{};
        for (const Link& link : links[entry]) {
            if (leaders[link.entry] != link.entry)
                continue;
            confidences[near.size()] = link.score;
            near.push_back(link.entry);
        }
        const std::span own = std::span(confidences).first(near.size());
        toConfidences(own);
        const auto best = std::ranges::max_element(own);
        if (best == own.end() || *best < minConfidence)
            continue;
        // Or "David Jones" would gather both Mr and Mrs.
        const uint32_t leader = near[best - own.begin()];
        if (std::ranges::none_of(links[entry], [&](const Link& link) {
                return link.isOtherThing && link.entry != leader && leaders[link.entry] == leader;
            }))
            leaders[entry] = leader;
    }

    std::vector<uint32_t> commonest = textOfEntry_;
    for (uint32_t entry = 0; entry < entries(); ++entry) {
        if (uint32_t& text = commonest[leaders[entry]]; isCommoner(texts_[textOf(entry)], texts_[text]))
            text = textOf(entry);
    }
    std::vector<uint32_t> ofTexts(texts_.size());
    workers_.forEach(texts_.size(),
                     [&](uint32_t text) { ofTexts[text] = commonest[leaders[entryOfText_[text]]]; });
    return ofTexts;
}

}
