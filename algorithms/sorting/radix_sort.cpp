#include "algorithms/sorting/radix_sort.h"

#include "algorithms/memory/arena.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

constexpr size_t keyWordSize = 8;
constexpr size_t fewEntries = 20;

/// Calls `visit` for each of some equal slices of the entries, each on a worker of its own if there are
/// several.
template <class Visit>
void forEachSlice(std::span<SortEntry> entries, size_t slices, Visit visit) {
    if (slices == 1)
        return visit(0, entries);
    parallelFor(slices, slices, [&](size_t slice) {
        const size_t first = entries.size() * slice / slices;
        visit(slice, entries.subspan(first, entries.size() * (slice + 1) / slices - first));
    });
}

/// Moves on to the first word in which the keys differ, and gives the bits that do; none if all are equal.
uint64_t findDifference(Stretch& stretch, size_t slices) {
    const SortEntry& front = stretch.entries.front();
    for (;;) {
        uint64_t different = 0;
        forEachSlice(stretch.entries, slices, [&, word = front.word](size_t, std::span<SortEntry> entries) {
            uint64_t own = 0;
            for (const SortEntry& entry : entries)
                own |= entry.word ^ word;
            std::atomic_ref(different).fetch_or(own, std::memory_order_relaxed);
        });
        if (different != 0 || front.row.key().size() <= stretch.depth + keyWordSize)
            return different;
        stretch.depth += keyWordSize;
        forEachSlice(stretch.entries, slices, [depth = stretch.depth](size_t, std::span<SortEntry> entries) {
            constexpr size_t ahead = 16;
            for (size_t index = 0; index < entries.size(); ++index) {
                entries[std::min(index + ahead, entries.size() - 1)].row.prefetch();
                entries[index].word = entries[index].row.keyWord(depth);
            }
        });
    }
}

constexpr int mostSplitBits = 11;
/// For each part, a count and then a place.
using Histogram = std::array<size_t, 1 << mostSplitBits>;

/// Orders the entries by the highest bits in which they differ, and gives `visit` each part in turn. There
/// are as many workers as histograms.
template <class Visit>
void splitStretch(Stretch stretch, SortEntry* scratch, std::span<Histogram> ends, Visit visit) {
    const std::span<SortEntry> all = stretch.entries;
    const uint64_t different = findDifference(stretch, ends.size());
    if (different == 0)
        return visit(Stretch{all, stretch.depth, true});
    const int bits = std::min(mostSplitBits, static_cast<int>(std::bit_width(all.size())));
    const int shift = std::max(0, static_cast<int>(std::bit_width(different)) - bits);
    const size_t parts = size_t{1} << bits;
    const auto partOf = [=](const SortEntry& entry) { return entry.word >> shift & (parts - 1); };

    forEachSlice(all, ends.size(), [=](size_t slice, std::span<SortEntry> entries) {
        std::fill_n(ends[slice].begin(), parts, 0);
        for (const SortEntry& entry : entries)
            ++ends[slice][partOf(entry)];
    });
    for (size_t part = 0, place = 0; part < parts; ++part) {
        for (Histogram& ofSlice : ends)
            place += std::exchange(ofSlice[part], place);
    }
    forEachSlice(all, ends.size(), [=](size_t slice, std::span<SortEntry> entries) {
        for (const SortEntry& entry : entries)
            scratch[ends[slice][partOf(entry)]++] = entry;
    });
    forEachSlice(all, ends.size(), [=](size_t, std::span<SortEntry> entries) {
        std::copy_n(scratch + (entries.data() - all.data()), entries.size(), entries.begin());
    });
    for (size_t part = 0, begin = 0; part < parts; begin = ends.back()[part++]) {
        if (const size_t end = ends.back()[part]; end > begin)
            visit(Stretch{all.subspan(begin, end - begin), stretch.depth});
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
std::vector<Stretch> splitLarge(const Stretch& stretch, SortEntry* scratch, size_t mostEntries,
                                unsigned workers) {
    constexpr size_t entriesWorthWorker = 32 << 10;
    std::vector<Histogram> ends(std::clamp<size_t>(stretch.entries.size() / entriesWorthWorker, 1, workers));
    std::vector<Stretch> parts;
    splitStretch(stretch, scratch, ends, [&](const Stretch& part) {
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
    const std::shared_ptr<char[]> scratch = allocateLarge(large.empty() ? 0 : entries.size_bytes());
    while (!large.empty()) {
        const std::vector<Stretch> round = std::exchange(large, {});
        std::vector<std::vector<Stretch>> parts(round.size());
        parallelFor(run.tuning.threads, round.size(), [&](size_t index) {
            run.throwIfStopping();
            const Stretch& stretch = round[index];
            // Each stretch gets its share of the workers.
            parts[index] = splitLarge(
                stretch,
                reinterpret_cast<SortEntry*>(scratch.get()) + (stretch.entries.data() - entries.data()),
                mostEntries,
                (run.tuning.threads * stretch.entries.size() + entries.size() - 1) / entries.size());
        });
        for (const std::vector<Stretch>& ofStretch : parts)
            std::ranges::for_each(ofStretch, file);
    }
    std::ranges::sort(small, {}, [](const Stretch& stretch) { return stretch.entries.data(); });
    return small;
}

void sortStretch(const Stretch& stretch) {
    // Ties are settled from the rows, which whoever asked will read next in any case.
    for (const SortEntry& entry : stretch.entries)
        entry.row.prefetch();
    const auto scratch = std::make_unique_for_overwrite<SortEntry[]>(stretch.entries.size());
    Histogram ends;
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
        splitStretch(part, scratch.get(), {&ends, 1}, settle);
    }
}

}
