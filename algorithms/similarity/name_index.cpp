#include "algorithms/similarity/name_index.h"

#include "algorithms/similarity/name_terms.h"

#include <boost/container/small_vector.hpp>

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

using Postings = std::vector<InvertedIndex::Posting>;
using ManyTerms = boost::container::small_vector<uint32_t, 256>;
using Entries = std::span<const uint32_t>;

constexpr size_t pairedWords = 4;

/// A set of 3-grams with their squared weights, against which other names are held.
class GramSet {
public:
    explicit GramSet(const Name& name) {
        const size_t most = name.words.empty() ? 0 : name.lettersOf(0, name.words.size() - 1).size() * 2;
        slots_.resize(std::bit_ceil(most * 4 + 1));
        forEachGram(name, [&](uint32_t gram) {
            if (Slot& slot = slotOf(gram); !slot.isUsed) {
                slot = {gram, 0, 0, true};
                grams_.push_back(gram);
            }
        });
    }

    const auto& grams() const { return grams_; }
    void setWeight(uint32_t gram, float squared) { slotOf(gram).weight = squared; }

    float dotWith(const Name& other) {
        float sum = 0;
        ++visit_;
        forEachGram(other, [&](uint32_t gram) {
            Slot& slot = slotOf(gram);
            sum += std::exchange(slot.visit, visit_) == visit_ ? 0 : slot.weight;
        });
        return sum;
    }

private:
    struct Slot {
        uint32_t gram;
        float weight;
        uint32_t visit;
        bool isUsed;
    };

    Slot& slotOf(uint32_t gram) {
        size_t slot = gram & (slots_.size() - 1);
        while (slots_[slot].isUsed && slots_[slot].gram != gram)
            slot = (slot + 1) & (slots_.size() - 1);
        return slots_[slot];
    }

    boost::container::small_vector<Slot, 512> slots_;
    boost::container::small_vector<uint32_t, 128> grams_;
    uint32_t visit_ = 0;
};

constexpr auto isNearer = [](const Neighbour& a, const Neighbour& b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.entry < b.entry;
};

void keepNearest(std::vector<Neighbour>& all, size_t count) {
    const auto end = all.begin() + static_cast<ptrdiff_t>(std::min(count, all.size()));
    std::partial_sort(all.begin(), end, all.end(), isNearer);
    all.erase(end, all.end());
}

void postPhrases(const Name& name, uint32_t entry, Postings& postings) {
    const Terms rarest = rarestWordsOf(name, pairedWords);
    for (size_t second = 1; second < rarest.size(); ++second) {
        for (size_t first = 0; first < second; ++first)
            postings.push_back({termOfPair(rarest[first], rarest[second]), entry});
    }
    for (size_t word = 1; word < name.words.size(); ++word)
        postings.push_back({hashOfLetters(name.lettersOf(word - 1, word)), entry});
}

}

class NameIndex::Search {
public:
    Search(const NameIndex& index, const Name& name, const SearchScope& scope)
        : index_(index), name_(name), scope_(scope), grams_(name) {
        for (const uint32_t gram : grams_.grams())
            index.grams_.prefetch(gram);
        float sum = 0;
        for (const uint32_t gram : grams_.grams()) {
            const Entries entries = index.grams_.find(gram);
            const float weight = index.squaredWeightOf(entries.size());
            grams_.setWeight(gram, weight);
            sum += weight;
            addList(entries);
        }
        inverseNorm_ = sum > 0 ? 1 / std::sqrt(sum) : 0;
    }

    float inverseNorm() const { return inverseNorm_; }

    /// Rounded, so that the order in which the weights were added cannot break a tie.
    float cosineWith(uint32_t entry) {
        constexpr float steps = 4096;
        const float dot = grams_.dotWith(index_.entries_[entry]);
        return std::floor(dot * inverseNorm_ * index_.inverseNorms_[entry] * steps + 0.5F) / steps;
    }

    Neighbours nearest() {
        constexpr size_t shortlisted = 24;
        if (postings_ > index_.postingsPerSearch_)
            addListsOfWords();
        thread_local std::vector<Neighbour> found;
        readLists(found);
        if (scope_.narrow)
            narrow(found, shortlisted);
        keepNearest(found, shortlisted);
        for (const Neighbour& neighbour : found)
            __builtin_prefetch(&index_.entries_[neighbour.entry]);
        for (const Neighbour& neighbour : found) {
            __builtin_prefetch(index_.entries_[neighbour.entry].letters);
            __builtin_prefetch(index_.entries_[neighbour.entry].words.data());
        }
        for (Neighbour& neighbour : found)
            neighbour.cosine = cosineWith(neighbour.entry);
        keepNearest(found, nearestCount);
        Neighbours nearest(found.begin(), found.end());
        addAcronym(nearest);
        return nearest;
    }

private:
    struct List {
        Entries entries;
        float weight;
        uint32_t number;
    };

    Entries inScope(Entries all) const {
        if (scope_.begin == scope_.end)
            return {};
        const auto begin = scope_.begin == 0 ? all.begin() : std::ranges::lower_bound(all, scope_.begin);
        return {begin, scope_.end == index_.entries_.size() ? all.end()
                                                            : std::lower_bound(begin, all.end(), scope_.end)};
    }

    void addList(Entries all) {
        if (const Entries entries = inScope(all); !entries.empty()) {
            lists_.push_back(
                {entries, index_.squaredWeightOf(all.size()), static_cast<uint32_t>(lists_.size())});
            postings_ += entries.size();
        }
    }

    void addLists(const InvertedIndex& index, const ManyTerms& terms) {
        for (const uint32_t term : terms)
            index.prefetch(term);
        for (const uint32_t term : terms)
            addList(index.find(term));
    }

    /// The table's other words that are about one typo away.
    Terms respellingsOf(const Word& word) const {
        const Terms deletions = deletionsOf(name_, word);
        for (const uint32_t deletion : deletions)
            index_.spellings_.prefetch(deletion);
        Terms others;
        for (const uint32_t deletion : deletions) {
            for (const uint32_t other : index_.spellings_.find(deletion)) {
                if (others.size() == Terms::capacity())
                    return others;
                if (other != word.hash && std::ranges::count(others, other) == 0)
                    others.push_back(other);
            }
        }
        return others;
    }

    /// For a word that may be two, with the space between them lost or mistyped.
    void addPairsWithin(const Word& word, ManyTerms& phrases) const {
        constexpr size_t shortestPiece = 3;
        constexpr size_t longestWord = 40;
        const std::u32string_view letters = name_.lettersOf(word);
        for (size_t cut = shortestPiece;
             cut + shortestPiece < letters.size() && letters.size() <= longestWord; ++cut) {
            const uint32_t first = hashOfLetters(letters.substr(0, cut));
            for (const size_t rest : {cut, cut + 1})
                phrases.push_back(termOfPair(first, hashOfLetters(letters.substr(rest))));
        }
    }

    void addListsOfWords() {
        constexpr size_t mostRespelled = 6;
        const Terms rarest = rarestWordsOf(name_, pairedWords + 1);
        ManyTerms words;
        std::ranges::copy(rarest, std::back_inserter(words));
        ManyTerms phrases;
        for (size_t second = 1; second < rarest.size(); ++second) {
            for (size_t first = 0; first < second; ++first)
                phrases.push_back(termOfPair(rarest[first], rarest[second]));
        }
        for (size_t place = 0; place < name_.words.size(); ++place) {
            const Word& word = name_.words[place];
            phrases.push_back(word.hash);
            if (place > 0)
                words.push_back(hashOfLetters(name_.lettersOf(place - 1, place)));
            if (place >= mostRespelled)
                continue;
            const Terms others = respellingsOf(word);
            if (others.empty() && !word.isKnown)
                addPairsWithin(word, phrases);
            for (const uint32_t other : others) {
                if (!word.isKnown || rarest.size() == 1)
                    words.push_back(other);
                for (size_t paired = 0, at = 0; paired < 2 && at < rarest.size(); ++at) {
                    if (rarest[at] == word.hash)
                        continue;
                    phrases.push_back(termOfPair(other, rarest[at]));
                    ++paired;
                }
            }
        }
        addLists(index_.words_, words);
        addLists(index_.phrases_, phrases);
    }

    /// Gives the entries of the shortest lists, each with a score in place of its cosine.
    void readLists(std::vector<Neighbour>& found) {
        // Zero between searches.
        thread_local std::vector<float> sumsOfThread;
        thread_local std::vector<uint32_t> touchedOfThread;
        constexpr size_t budgetsForFirstList = 16;
        const size_t budget = index_.postingsPerSearch_;
        std::sort(lists_.begin(), lists_.end(), [](const List& a, const List& b) {
            return std::pair(a.entries.size(), a.number) < std::pair(b.entries.size(), b.number);
        });
        sumsOfThread.resize(std::max(sumsOfThread.size(), index_.entries_.size()));
        touchedOfThread.resize(
            std::max(touchedOfThread.size(), std::min(postings_, budget * budgetsForFirstList) + 1));
        float* sums = sumsOfThread.data();
        uint32_t* touched = touchedOfThread.data();
        size_t count = 0;
        for (size_t read = 0; const List& list : lists_) {
            if (read > 0 && read + list.entries.size() > budget)
                break;
            read += list.entries.size();
            for (const uint32_t entry :
                 list.entries.first(std::min(list.entries.size(), budget * budgetsForFirstList))) {
                touched[count] = entry;
                count += sums[entry] == 0 ? 1 : 0;
                sums[entry] += list.weight;
            }
        }
        found.resize(count);
        for (size_t place = 0; place < count; ++place) {
            const uint32_t entry = touched[place];
            found[place] = {entry, std::exchange(sums[entry], 0) * index_.inverseNorms_[entry]};
        }
    }

    void narrow(std::vector<Neighbour>& found, size_t wanted) const {
        constexpr size_t mostTried = 4096;
        keepNearest(found, mostTried);
        std::vector<Neighbour> kept;
        for (size_t begin = 0, step = wanted; begin < found.size() && kept.size() < wanted;
             begin += std::exchange(step, step * 4)) {
            const std::span tried = std::span(found).subspan(begin, std::min(step, found.size() - begin));
            std::vector<uint32_t> entries(tried.size());
            std::ranges::transform(tried, entries.begin(), &Neighbour::entry);
            scope_.narrow(entries);
            auto next = entries.begin();
            for (const Neighbour& neighbour : tried) {
                if (next != entries.end() && *next == neighbour.entry) {
                    kept.push_back(neighbour);
                    ++next;
                }
            }
        }
        found = std::move(kept);
    }

    /// An acronym shares no 3-gram with its name. One that could stand for several entries says nothing.
    void addAcronym(Neighbours& nearest) {
        const uint32_t sole = soleWordOf(name_);
        const uint32_t acronym = sole != 0 ? 0 : acronymOf(name_);
        if (sole == 0 && acronym == 0)
            return;
        const Entries all = inScope(index_.acronyms_.find(sole != 0 ? sole : ~acronym));
        std::vector<uint32_t> entries(all.begin(), all.size() == 1 ? all.end() : all.begin());
        if (scope_.narrow && !entries.empty())
            scope_.narrow(entries);
        if (!entries.empty() && std::ranges::count(nearest, entries.front(), &Neighbour::entry) == 0)
            nearest.push_back({entries.front(), cosineWith(entries.front())});
    }

    const NameIndex& index_;
    const Name& name_;
    const SearchScope& scope_;
    GramSet grams_;
    float inverseNorm_;
    boost::container::small_vector<List, 128> lists_;
    size_t postings_ = 0;
};

InvertedIndex indexOfWords(const NameList& names, const Workers& workers) {
    return {names.size(),
            [&](uint32_t name, Postings& postings) {
                for (const Word& word : names[name].words)
                    postings.push_back({word.hash, name});
            },
            workers};
}

float rarityOf(size_t count, size_t all) {
    // A short list says little about how common a word is.
    constexpr float unseenNames = 30;
    return count <= 1
               ? 1
               : 1 - std::log(static_cast<float>(count)) / std::log(static_cast<float>(all) + unseenNames);
}

NameIndex::NameIndex(NameList entries, const Workers& workers, size_t postingsPerSearch)
    : entries_(std::move(entries)), postingsPerSearch_(postingsPerSearch), inverseNorms_(entries_.size()) {
    constexpr size_t leastPostings = 1000;
    constexpr size_t postingsForWholeTable = 200'000'000;
    constexpr size_t tabledWeights = 4096;
    const size_t size = entries_.size();
    if (postingsPerSearch_ == 0)
        postingsPerSearch_ = std::max(leastPostings, postingsForWholeTable / (size + 1));
    while (squaredWeights_.size() <= std::min(size, tabledWeights))
        squaredWeights_.push_back(squaredWeightOf(squaredWeights_.size()));

    const auto indexed = [&](auto post) {
        return InvertedIndex(
            size, [&](uint32_t entry, Postings& postings) { post(entries_[entry], entry, postings); },
            workers);
    };
    grams_ = indexed([](const Name& name, uint32_t entry, Postings& postings) {
        forEachGram(name, [&](uint32_t gram) { postings.push_back({gram, entry}); });
    });
    words_ = indexOfWords(entries_, workers);
    workers.forEach(size, [&](uint32_t entry) {
        weighWords(entries_[entry]);
        inverseNorms_[entry] = Search(*this, entries_[entry], {}).inverseNorm();
    });
    phrases_ = indexed(postPhrases);
    acronyms_ = indexed([](const Name& name, uint32_t entry, Postings& postings) {
        if (const uint32_t acronym = acronymOf(name))
            postings.push_back({acronym, entry});
        else if (const uint32_t sole = soleWordOf(name))
            postings.push_back({~sole, entry});
    });
    spellings_ = indexed([this](const Name& name, uint32_t entry, Postings& postings) {
        for (const Word& word : name.words) {
            if (words_.find(word.hash).front() != entry)
                continue;
            for (const uint32_t deletion : deletionsOf(name, word))
                postings.push_back({deletion, word.hash});
        }
    });
}

float NameIndex::squaredWeightOf(size_t entriesWithTerm) const {
    if (entriesWithTerm < squaredWeights_.size())
        return squaredWeights_[entriesWithTerm];
    const float weight = 1 + std::log(static_cast<float>(entries_.size() + 1) /
                                      static_cast<float>(std::max<size_t>(entriesWithTerm, 1) + 1));
    return weight * weight;
}

size_t NameIndex::bytes() const {
    return entries_.bytes() + grams_.bytes() + words_.bytes() + phrases_.bytes() + acronyms_.bytes() +
           spellings_.bytes() + inverseNorms_.size() * sizeof(float);
}

void NameIndex::weighWords(const Name& name) const {
    for (Word& word : name.words) {
        const size_t count = words_.find(word.hash).size();
        word.isKnown = count > 0;
        word.rarity = rarityOf(count, entries_.size());
    }
}

Neighbours NameIndex::nearest(const Name& name, const SearchScope& scope) const {
    return Search(*this, name, scope).nearest();
}

float NameIndex::cosine(const Name& name, uint32_t entry) const {
    return Search(*this, name, {}).cosineWith(entry);
}

}
