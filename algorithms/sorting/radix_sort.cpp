#include "algorithms/sorting/radix_sort.h"

#include "algorithms/memory/arena.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

constexpr size_t keyWordSize = 8;
constexpr size_t fewEntries = 20;

/// Moves on to the first word in which the keys differ, and gives the bits that do; none if all are equal.
uint64_t findDifference(Stretch& stretch) {
    const std::span<SortEntry> entries = stretch.entries;
    for (;;) {
        uint64_t different = 0;
        for (const SortEntry& entry : entries)
            different |= entry.word ^ entries.front().word;
        if (different != 0 || entries.front().row.key().size() <= stretch.depth + keyWordSize)
            return different;
        stretch.depth += keyWordSize;
        constexpr size_t ahead = 16;
        for (size_t index = 0; index < entries.size(); ++index) {
            entries[std::min(index + ahead, entries.size() - 1)].row.prefetch();
            entries[index].word = entries[index].row.keyWord(stretch.depth);
        }
    }
}

/// Orders the entries by the highest bits in which they differ, and gives `visit` each part in turn.
template <class Visit>
void splitStretch(Stretch stretch, SortEntry* scratch, Visit visit) {
    constexpr int mostBits = 11;
    const std::span<SortEntry> entries = stretch.entries;
    const uint64_t different = findDifference(stretch);
    if (different == 0)
        return visit(Stretch{entries, stretch.depth, true});
    const int bits = std::min(mostBits, static_cast<int>(std::bit_width(entries.size())));
    const int shift = std::max(0, static_cast<int>(std::bit_width(different)) - bits);
    const size_t parts = size_t{1} << bits;
    const auto partOf = [&](const SortEntry& entry) { return entry.word >> shift & (parts - 1); };

    std::array<size_t, 1 << mostBits> ends;
    std::fill_n(ends.begin(), parts, 0);
    for (const SortEntry& entry : entries)
        ++ends[partOf(entry)];
    std::exclusive_scan(ends.begin(), ends.begin() + parts, ends.begin(), size_t{0});
    for (const SortEntry& entry : entries)
        scratch[ends[partOf(entry)]++] = entry;
    std::copy_n(scratch, entries.size(), entries.begin());
    for (size_t part = 0, begin = 0; part < parts; begin = ends[part++]) {
        if (ends[part] > begin)
            visit(Stretch{entries.subspan(begin, ends[part] - begin), stretch.depth});
    }
}

void insertionSort(const Stretch& stretch) {
    const auto precedes = [&](const SortEntry& a, const SortEntry& b) {
        if (a.word != b.word)
            return a.word < b.word;
        const std::string_view first = a.row.key();
        const size_t next = stretch.depth + keyWordSize;
        return first.size() > next && first.substr(next) < b.row.key().substr(next);
    };
    for (size_t index = 1; index < stretch.entries.size(); ++index) {
        const SortEntry entry = stretch.entries[index];
        size_t place = index;
        for (; place > 0 && precedes(entry, stretch.entries[place - 1]); --place)
            stretch.entries[place] = stretch.entries[place - 1];
        stretch.entries[place] = entry;
    }
}

/// Small neighbours are left as one stretch, and what is sorted is simply cut.
std::vector<Stretch> splitLarge(const Stretch& stretch, size_t mostEntries) {
    const std::shared_ptr<char[]> scratch = allocateLarge(stretch.entries.size_bytes());
    std::vector<Stretch> parts;
    splitStretch(stretch, reinterpret_cast<SortEntry*>(scratch.get()), [&](const Stretch& part) {
        const size_t size = part.entries.size();
        if (part.isSorted) {
            for (size_t first = 0; first < size; first += mostEntries)
                parts.push_back({part.entries.subspan(first, std::min(mostEntries, size - first)), 0, true});
        } else if (!parts.empty() && parts.back().entries.size() + size <= mostEntries) {
            parts.back().entries = {parts.back().entries.data(), parts.back().entries.size() + size};
        } else {
            parts.push_back(part);
        }
    });
    return parts;
}

}

std::vector<Stretch> cutIntoStretches(std::span<SortEntry> entries, size_t mostEntries,
                                      const RunContext& run) {
    std::vector<Stretch> small;
    std::vector<Stretch> large;
    const auto file = [&](const Stretch& part) {
        (part.entries.size() > mostEntries ? large : small).push_back(part);
    };
    if (!entries.empty())
        file({entries});
    while (!large.empty()) {
        std::vector<Stretch> round = std::exchange(large, {});
        runInOrder(round.size() > 1 ? run.tuning.threads : 1, [&]() -> Work {
            run.throwIfStopping();
            if (round.empty())
                return {};
            const Stretch stretch = round.back();
            round.pop_back();
            return [&, stretch](const auto&) -> Completion {
                return [&, parts = splitLarge(stretch, mostEntries)] { std::ranges::for_each(parts, file); };
            };
        });
    }
    std::ranges::sort(small, {}, [](const Stretch& stretch) { return stretch.entries.data(); });
    return small;
}

void sortStretch(const Stretch& stretch) {
    // Ties are settled from the rows, which whoever asked will read next in any case.
    for (const SortEntry& entry : stretch.entries)
        entry.row.prefetch();
    const auto scratch = std::make_unique_for_overwrite<SortEntry[]>(stretch.entries.size());
    std::vector<Stretch> open;
    const auto settle = [&](const Stretch& part) {
        if (!part.isSorted && part.entries.size() > fewEntries)
            open.push_back(part);
        else if (!part.isSorted)
            insertionSort(part);
    };
    settle(stretch);
    while (!open.empty()) {
        const Stretch part = open.back();
        open.pop_back();
        splitStretch(part, scratch.get(), settle);
    }
}

}
