#include "algorithms/similarity/name_terms.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>

namespace rowflow {

Terms deletionsOf(const Name& name, const Word& word) {
    constexpr size_t longestWord = 24;
    if (!word.isSpelled() || word.kind == WordKind::LegalForm || word.size < 2 || word.size > longestWord)
        return {};
    Terms terms{word.hash};
    const std::u32string_view letters = name.lettersOf(word);
    std::array<char32_t, longestWord> rest{};
    std::ranges::copy(letters.substr(1), rest.begin());
    for (size_t left = 0; word.size > 2 && left < word.size; ++left) {
        if (left == 0 || letters[left] != letters[left - 1])
            terms.push_back(hashOfLetters({rest.data(), word.size - 1U}));
        rest[left] = letters[left];
    }
    return terms;
}

Terms rarestWordsOf(const Name& name, size_t most) {
    boost::container::small_vector<std::pair<float, uint32_t>, 32> words;
    for (const Word& word : name.words) {
        if (word.isKnown && word.kind != WordKind::LegalForm)
            words.emplace_back(-word.rarity, word.hash);
    }
    std::sort(words.begin(), words.end());
    Terms terms;
    for (const auto& [rarity, hash] : words) {
        if (terms.size() < most && (terms.empty() || terms.back() != hash))
            terms.push_back(hash);
    }
    return terms;
}

uint32_t acronymOf(const Name& name) {
    constexpr size_t shortest = 3;
    std::array<char32_t, 8> initials{};
    size_t size = 0;
    for (const Word& word : name.words) {
        if (word.isMinor())
            continue;
        if (!word.isSpelled() || size == initials.size())
            return 0;
        initials[size++] = name.letters[word.begin];
    }
    return size < shortest ? 0 : hashOfLetters({initials.data(), size});
}

uint32_t soleWordOf(const Name& name) {
    const auto isMajor = [](const Word& word) { return !word.isMinor(); };
    return std::ranges::count_if(name.words, isMajor) == 1 ? std::ranges::find_if(name.words, isMajor)->hash
                                                           : 0;
}

}
