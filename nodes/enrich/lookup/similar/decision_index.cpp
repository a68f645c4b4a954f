#include "nodes/enrich/lookup/similar/decision_index.h"

#include "algorithms/similarity/name.h"

#include <algorithm>

namespace rowflow {
namespace {

/// 0 for a text without words.
uint64_t hashOfWords(std::string_view text) {
    std::u32string letters;
    std::vector<Word> words;
    foldName({&text, 1}, letters, words);
    return Name{letters.data(), words}.hash();
}

/// Each place where a group's suffix may start, since names and values can have brackets too. Else the end.
std::vector<size_t> suffixStartsIn(std::string_view key, bool hasGroups) {
    std::vector<size_t> starts;
    for (size_t at = 0; hasGroups && key.ends_with(']') && (at = key.find(" [", at)) != key.npos; ++at)
        starts.push_back(at);
    return starts.empty() ? std::vector{key.size()} : starts;
}

}

DecisionIndex::DecisionIndex(const Decisions& decisions, bool hasGroups) : decisions_(decisions) {
    for (const auto& [text, ofKey] : decisions) {
        const std::string_view key = text;
        for (const size_t start : suffixStartsIn(key, hasGroups)) {
            const uint64_t words = hashOfWords(key.substr(0, start));
            for (const Decision& decision : ofKey) {
                if (words != 0)
                    byWords_[{words, key.substr(start)}].push_back(&decision);
            }
        }
    }
    // Where other spellings disagree on a candidate, the rejection counts.
    for (auto& [words, alike] : byWords_)
        std::stable_partition(alike.begin(), alike.end(),
                              [](const Decision* decision) { return decision->isMatch; });
}

std::vector<DecisionIndex::Found> DecisionIndex::find(const std::string& text,
                                                      const std::string& groupSuffix) const {
    std::vector<Found> all;
    const auto add = [&](const Decision& decision, bool isOnSpelling) {
        std::erase_if(all,
                      [&](const Found& other) { return other.decision->candidate == decision.candidate; });
        all.push_back({&decision, isOnSpelling});
    };
    const uint64_t words = hashOfWords(text);
    const std::string suffixes[] = {"", groupSuffix};
    for (const std::string& suffix : suffixes) {
        if (const auto found = byWords_.find({words, suffix}); found != byWords_.end()) {
            for (const Decision* decision : found->second)
                add(*decision, false);
        }
    }
    for (const std::string& suffix : suffixes) {
        if (const auto found = decisions_.find(text + suffix); found != decisions_.end()) {
            for (const Decision& decision : found->second)
                add(decision, true);
        }
    }
    return all;
}

}
