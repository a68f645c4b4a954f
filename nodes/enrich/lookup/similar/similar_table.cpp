#include "nodes/enrich/lookup/similar/similar_table.h"

#include "algorithms/similarity/similar_key.h"

#include <bit>

namespace rowflow {

SimilarTable::SimilarTable(const LookupTable& lookup, std::shared_ptr<const MatchTable> rows,
                           const RunContext& run)
    : lookup_(lookup), rows_(std::move(rows)), keyParts_(lookup.matcher.parts().size()),
      entryParts_(lookup.equalMatcher.parts().size()), firstSimilar_(entryParts_ - lookup.similarParts),
      memory_(run.memory) {
    const Workers workers(run, run.tuning.threads);
    const std::vector<std::string_view> keys = rows_->distinctKeys();
    checkNameCount(keys.size(), lookup.table->title());
    entries_.resize(keys.size());
    workers.forEach(keys.size(), [&](uint32_t key) { entries_[key] = entryOf(keys[key], entryParts_); });
    workers.sort(entries_);
    const auto partsOf = [this](uint32_t entry, std::vector<std::string_view>& parts) {
        addSimilarParts(entries_[entry].key, entryParts_, parts);
    };
    index_.emplace(NameList(entries_.size(), partsOf, workers), workers);
    fitsMemory_ = memory_.add(index_->bytes() + entries_.size() * sizeof(Entry));
}

SimilarTable::Entry SimilarTable::entryOf(std::string_view key, size_t parts) const {
    Entry entry{0, 0, key};
    for (size_t part = 0; part < entryParts_; ++part) {
        uint64_t& hash = part < firstSimilar_ ? entry.group : entry.text;
        hash = std::rotl(hash, 21) * 5 + hashKey(keyPart(key, part, parts));
    }
    return entry;
}

void SimilarTable::addSimilarParts(std::string_view key, size_t parts,
                                   std::vector<std::string_view>& texts) const {
    for (size_t part = firstSimilar_; part < entryParts_; ++part)
        texts.push_back(keyPart(key, part, parts));
}

std::string SimilarTable::textOf(std::string_view key, size_t parts) const {
    std::vector<std::string_view> texts;
    addSimilarParts(key, parts, texts);
    std::erase(texts, std::string_view());
    return fmt::to_string(fmt::join(texts, ", "));
}

std::string SimilarTable::textOfKey(std::string_view key) const {
    return textOf(key, keyParts_);
}

std::string SimilarTable::textOfEntry(uint32_t entry) const {
    return textOf(entries_[entry].key, entryParts_);
}

std::string SimilarTable::groupSuffixOf(std::string_view key) const {
    std::vector<std::string> values;
    for (size_t part = 0; part < firstSimilar_; ++part)
        values.push_back(keyText(keyPart(key, part, keyParts_), 1));
    return values.empty() ? "" : fmt::format(" [{}]", fmt::join(values, ", "));
}

std::string_view SimilarTable::partOfEntry(uint32_t entry, size_t part) const {
    return keyPart(entries_[entry].key, part, entryParts_);
}

uint64_t SimilarTable::hashWithoutRanges(std::string_view key) const {
    const Entry entry = entryOf(key, keyParts_);
    return std::rotl(entry.group, 32) ^ entry.text;
}

bool SimilarTable::isBlank(std::string_view key) const {
    for (size_t part = firstSimilar_; part < entryParts_; ++part) {
        if (!keyPart(key, part, keyParts_).empty())
            return false;
    }
    return true;
}

NameList SimilarTable::namesOf(std::span<const std::string_view> keys, const Workers& workers) const {
    return {keys.size(),
            [&](uint32_t key, std::vector<std::string_view>& parts) {
                addSimilarParts(keys[key], keyParts_, parts);
            },
            workers};
}

SearchScope SimilarTable::scopeOf(std::string_view key) const {
    if (isBlank(key))
        return {};
    SearchScope scope{0, static_cast<uint32_t>(size())};
    if (hasEqualKeys()) {
        const uint64_t group = entryOf(key, keyParts_).group;
        scope.begin = std::ranges::lower_bound(entries_, group, {}, &Entry::group) - entries_.begin();
        scope.end = std::ranges::upper_bound(entries_, group, {}, &Entry::group) - entries_.begin();
    }
    if (lookup_.hasRanges()) {
        scope.narrow = [this, key](std::vector<uint32_t>& entries) {
            std::vector<Pair> pairs(entries.size());
            std::ranges::transform(entries, pairs.begin(), [&](uint32_t entry) { return Pair{key, entry}; });
            const Answers answers = answersFor(pairs);
            entries.clear();
            for (size_t place = 0; place < pairs.size(); ++place) {
                if (!answers->texts()[place].empty())
                    entries.push_back(pairs[place].entry);
            }
        };
    }
    return scope;
}

std::optional<uint32_t> SimilarTable::exactEntry(std::string_view key, const SearchScope& scope) const {
    if (keyPart(key, firstSimilar_, keyParts_).empty())
        return std::nullopt;
    const uint64_t text = entryOf(key, keyParts_).text;
    const auto end = entries_.begin() + scope.end;
    for (auto found = std::ranges::lower_bound(entries_.begin() + scope.begin, end, text, {}, &Entry::text);
         found != end && found->text == text; ++found) {
        const auto entry = static_cast<uint32_t>(found - entries_.begin());
        bool isSame = true;
        for (size_t part = firstSimilar_; part < entryParts_; ++part)
            isSame = isSame && partOfEntry(entry, part) == keyPart(key, part, keyParts_);
        if (isSame && isInScope(entry, scope))
            return entry;
    }
    return std::nullopt;
}

Answers SimilarTable::answersFor(std::span<const Pair> pairs) const {
    std::vector<ColumnPtr> parts;
    for (size_t part = 0; part < keyParts_; ++part) {
        const bool isSimilar = part >= firstSimilar_ && part < entryParts_;
        auto texts = makeColumn({Type::Text}, pairs.size());
        std::ranges::transform(pairs, texts->texts(), [&](const Pair& pair) {
            return isSimilar ? partOfEntry(pair.entry, part) : keyPart(pair.key, part, keyParts_);
        });
        parts.push_back(std::move(texts));
    }
    const auto keys = relabel(*joinedParts(parts, pairs.size(), {}), {Type::Text});
    for (size_t row = 0; row < pairs.size(); ++row) {
        const std::string_view key = pairs[row].key;
        if (const std::string_view spellings = key.substr(withoutSpellings(key).size()); !spellings.empty())
            keys->setText(row, std::string(keys->texts()[row]).append(spellings));
    }
    Answers answers = rows_->answer(lookup_.matcher.keysFrom(keys));
    // The table fails all keys after one that is in doubt, and these keys have no order.
    for (size_t row = 0; pairs.size() > 1 && row < pairs.size(); ++row) {
        if (isUnanswered(answers->texts()[row]))
            answers->setText(row, answersFor(pairs.subspan(row, 1))->texts()[0]);
    }
    return answers;
}

bool isInScope(uint32_t entry, const SearchScope& scope) {
    if (entry < scope.begin || entry >= scope.end)
        return false;
    std::vector<uint32_t> entries{entry};
    if (scope.narrow)
        scope.narrow(entries);
    return !entries.empty();
}

}
