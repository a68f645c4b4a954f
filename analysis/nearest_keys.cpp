#include "analysis/nearest_keys.h"

#include "expressions/functions/characters.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace rowflow {
namespace {

/// Of a longer key, only this much is compared.
constexpr size_t mostCharacters = 255;

/// Gives the keys of a batch with one byte for each character. Beyond ASCII, some characters share one.
class FoldedKeys {
public:
    FoldedKeys(const Batch& rows, size_t parts) {
        for (size_t part = 0; part < parts; ++part)
            columns_.push_back(asText(rows.columns[part]));
    }

    /// It lasts until the next call.
    std::string_view at(size_t row) {
        size_t size = 0;
        for (const ColumnPtr& column : columns_) {
            if (column != columns_.front() && size < mostCharacters)
                bytes_[size++] = '\x1F';
            for (std::string_view rest = column->texts()[row]; !rest.empty() && size < mostCharacters;) {
                const std::string_view character = takeCharacter(rest);
                bytes_[size++] = character.size() == 1
                                     ? lowerAscii(character[0])
                                     : static_cast<char>(0x80 | codePointOf(character) % 127);
            }
        }
        return {bytes_.data(), size};
    }

private:
    std::vector<ColumnPtr> columns_;
    std::array<char, mostCharacters> bytes_{};
};

/// Calls `visit` with a hash of the text, and of what it is without each one of its characters.
/// Two texts that are one edit apart have one of these in common.
template <class Visit>
void forEachShortening(std::string_view text, Visit visit) {
    static constexpr auto weights = [] {
        std::array<uint64_t, mostCharacters> powers{0x9E3779B97F4A7C15};
        for (size_t place = 1; place < powers.size(); ++place)
            powers[place] = powers[place - 1] * 0xD6E8FEB86659FD93;
        return powers;
    }();
    const auto valueAt = [&](size_t at) { return uint64_t{static_cast<uint8_t>(text[at])} + 1; };
    uint64_t hash = 0;
    for (size_t at = 0; at < text.size(); ++at)
        hash += valueAt(at) * weights[at];
    visit(hash);
    // Each character gives way to the next in turn, from the last.
    for (size_t at = text.size(); at-- > 0;) {
        const uint64_t next = at + 1 < text.size() ? valueAt(at + 1) : 0;
        if (next != valueAt(at))
            visit(hash += (next - valueAt(at)) * weights[at]);
    }
}

/// How often each character occurs, with some of them counted together. An edit changes the counts by two
/// at most, which rules out most pairs at once.
struct Tally {
    explicit Tally(std::string_view text) {
        for (const char c : text)
            ++counts[static_cast<uint8_t>(c) % counts.size()];
    }

    unsigned differenceTo(const Tally& other) const {
        int sum = 0;
        for (size_t index = 0; index < counts.size(); ++index)
            sum += std::abs(counts[index] - other.counts[index]);
        return sum;
    }

    std::array<uint8_t, 32> counts{};
};

class NearestSearch {
public:
    NearestSearch(const ComparedKeys& wanted, const ComparedKeys& candidates, const RunContext& run)
        : candidates_(candidates), run_(run), texts_(wanted.rows.size()), nearest_(wanted.rows.size()),
          reach_(wanted.rows.size()) {
        wanted.keys.forEachStretch(wanted.rows, run, [&](size_t first, const Batch& rows) {
            FoldedKeys folded(rows, wanted.parts);
            for (size_t row = 0; row < rows.rows; ++row) {
                texts_[first + row] = folded.at(row);
                reach_[first + row] = std::clamp<size_t>(texts_[first + row].size() / 2, 1, mostEdits);
            }
            return Completion();
        });
    }

    std::vector<NearestKey> run(size_t thorough) {
        constexpr size_t mostShortenings = 4'000'000;
        for (uint32_t first = 0, end = 0; first < texts_.size(); first = end) {
            for (size_t count = 0; end < texts_.size() && count < mostShortenings; ++end)
                count += texts_[end].size() + 1;
            findWithinOneEdit(first, end);
        }
        RowList open = allRows(std::min(thorough, texts_.size()));
        std::erase_if(open, [this](uint32_t key) { return reach_[key] < 2; });
        compareEachPair(open);
        return nearest_;
    }

private:
    struct Find {
        uint32_t key;
        NearestKey nearest;
    };

    /// `tryOn` adds what it finds for one candidate. Nothing is nearer than `least` that was not found
    /// before.
    template <class Try>
    void searchCandidates(size_t keys, unsigned least, Try tryOn) {
        std::atomic<bool> done = keys == 0;
        const auto step = [&](size_t first, const Batch& rows) -> Completion {
            FoldedKeys folded(rows, candidates_.parts);
            std::vector<Find> finds;
            for (size_t row = 0; row < rows.rows; ++row)
                tryOn(folded.at(row), candidates_.rows[first + row], finds);
            return [&, finds = std::move(finds)] {
                for (const Find& find : finds) {
                    if (reach_[find.key] == 0 || find.nearest.edits > reach_[find.key])
                        continue;
                    nearest_[find.key] = find.nearest;
                    const bool isSettled = find.nearest.edits <= least;
                    reach_[find.key] = isSettled ? 0 : find.nearest.edits - 1;
                    if (isSettled && --keys == 0)
                        done = true;
                }
            };
        };
        candidates_.keys.forEachStretch(candidates_.rows, run_, step, &done);
    }

    void findWithinOneEdit(uint32_t first, uint32_t end) {
        struct Link {
            uint32_t key;
            uint32_t next;
        };
        std::vector<Link> links;
        boost::unordered_flat_map<uint64_t, uint32_t> lastLink;
        for (uint32_t key = first; key < end; ++key) {
            forEachShortening(texts_[key], [&](uint64_t hash) {
                uint32_t& last = lastLink.try_emplace(hash, noRow).first->second;
                links.push_back({key, last});
                last = static_cast<uint32_t>(links.size() - 1);
            });
        }
        const int shift = std::countl_zero(uint64_t{links.size()} * 32);
        std::vector<bool> mayBeThere(size_t{1} << (64 - shift));
        for (const auto& entry : lastLink)
            mayBeThere[entry.first >> shift] = true;

        searchCandidates(end - first, 1, [&](std::string_view text, uint32_t row, std::vector<Find>& finds) {
            forEachShortening(text, [&](uint64_t hash) {
                if (!mayBeThere[hash >> shift]) [[likely]]
                    return;
                const auto found = lastLink.find(hash);
                for (uint32_t link = found == lastLink.end() ? noRow : found->second; link != noRow;
                     link = links[link].next) {
                    const uint32_t key = links[link].key;
                    if (reach_[key] == 0)
                        continue;
                    if (const unsigned edits = editsBetween(texts_[key], text, 1); edits <= 1)
                        finds.push_back({key, {row, edits}});
                }
            });
        });
    }

    void compareEachPair(const RowList& keys) {
        std::vector<Tally> tallies;
        for (const uint32_t key : keys)
            tallies.emplace_back(texts_[key]);
        searchCandidates(keys.size(), 2, [&](std::string_view text, uint32_t row, std::vector<Find>& finds) {
            const Tally tally(text);
            for (size_t index = 0; index < keys.size(); ++index) {
                const uint32_t key = keys[index];
                const unsigned reach = reach_[key].load(std::memory_order_relaxed);
                if (reach == 0 || tally.differenceTo(tallies[index]) > 2 * reach)
                    continue;
                if (const unsigned edits = editsBetween(texts_[key], text, reach); edits <= reach)
                    finds.push_back({key, {row, edits}});
            }
        });
    }

    const ComparedKeys& candidates_;
    const RunContext& run_;
    std::vector<std::string> texts_;
    std::vector<NearestKey> nearest_;
    /// For each key, the most edits at which a candidate would be better than its own; 0 once none can be.
    std::vector<std::atomic<uint8_t>> reach_;
};

}

unsigned editsBetween(std::string_view a, std::string_view b, unsigned most) {
    const auto [restOfA, restOfB] = std::ranges::mismatch(a, b);
    a = {restOfA, a.end()};
    b = {restOfB, b.end()};
    if (a.size() < b.size())
        std::swap(a, b);
    if (b.empty() || a.size() - b.size() > most)
        return static_cast<unsigned>(a.size() - b.size());
    if (most == 0)
        return 1;
    // Their first characters differ, so one edit is there. So few are allowed that trying each kind is quick.
    unsigned best = most + 1;
    const auto tryRest = [&](size_t ofA, size_t ofB) {
        if (best > 1)
            best = std::min(best, 1 + editsBetween(a.substr(ofA), b.substr(ofB), best - 2));
    };
    tryRest(1, 1);
    tryRest(1, 0);
    tryRest(0, 1);
    if (b.size() > 1 && a[0] == b[1] && a[1] == b[0])
        tryRest(2, 2);
    return best;
}

std::vector<NearestKey> nearestKeys(const ComparedKeys& wanted, const ComparedKeys& candidates,
                                    size_t thorough, const RunContext& run) {
    if (wanted.parts == 0 || candidates.rows.empty())
        return std::vector<NearestKey>(wanted.rows.size());
    return NearestSearch(wanted, candidates, run).run(thorough);
}

}
