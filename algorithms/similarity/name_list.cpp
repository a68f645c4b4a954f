#include "algorithms/similarity/name_list.h"

namespace rowflow {

NameList::NameList(size_t count, const PartsOf& partsOf, const Workers& workers)
    : stretches_(Workers::stretchesOf(count)), names_(count) {
    workers.forEachStretch(count, [&](uint32_t begin, uint32_t end) {
        std::u32string letters;
        std::vector<Word> words;
        std::vector<std::string_view> parts;
        std::vector<std::pair<size_t, size_t>> starts{{0, 0}};
        for (uint32_t name = begin; name < end; ++name) {
            parts.clear();
            partsOf(name, parts);
            foldName(parts, letters, words);
            starts.emplace_back(letters.size(), words.size());
        }
        Stretch& kept = stretches_[begin / Workers::stretchSize];
        kept = {{letters.begin(), letters.end()}, words};
        for (uint32_t name = begin; name < end; ++name) {
            const auto [letter, word] = starts[name - begin];
            names_[name] = {kept.letters.data() + letter,
                            std::span(kept.words).subspan(word, starts[name - begin + 1].second - word)};
        }
    });
}

size_t NameList::bytes() const {
    size_t bytes = names_.size() * sizeof(Name);
    for (const Stretch& stretch : stretches_)
        bytes += stretch.letters.size() * sizeof(char32_t) + stretch.words.size() * sizeof(Word);
    return bytes;
}

void NameList::select(std::span<const uint32_t> names) {
    std::vector<Name> selected(names.size());
    std::ranges::transform(names, selected.begin(), [&](uint32_t name) { return names_[name]; });
    names_ = std::move(selected);
}

}
