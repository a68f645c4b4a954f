#include "analysis/results/column_profile.h"

#include "algorithms/matching/group_keys.h"
#include "analysis/results/cell_conditions.h"
#include "analysis/results/histogram_bins.h"
#include "analysis/results/visible_text.h"
#include "runtime/columns/convert.h"
#include "runtime/run/run.h"
#include "runtime/scheduler/in_order.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rowflow {
namespace {

constexpr size_t mostCommonest = 20;

/// Of one value.
struct Tally {
    uint32_t rows = 0;
    uint32_t firstRow = 0;

    bool operator<(const Tally& other) const {
        return rows != other.rows ? rows > other.rows : firstRow < other.firstRow;
    }
};

void keepCommonest(std::vector<Tally>& tallies) {
    const auto kept = static_cast<ptrdiff_t>(std::min(tallies.size(), mostCommonest));
    std::partial_sort(tallies.begin(), tallies.begin() + kept, tallies.end());
    tallies.resize(kept);
}

/// The hashes of a part's cells, by partition, so that each is then counted within a core's cache.
class HashedPart {
public:
    static constexpr size_t partitions = 256;

    struct Entry {
        uint64_t hash;
        Tally tally;
    };

    HashedPart() = default;

    /// Takes only the hashes that leave the remainder `round`.
    HashedPart(const Batch& rows, const ColumnPtr& cells, uint64_t round, uint64_t rounds) {
        const ColumnPtr keyed = goesBySpelling(cells->type()) ? relabel(*asText(cells), {Type::Text}) : cells;
        const std::vector<uint64_t> hashes = groupKeys({&keyed, 1}, rows.rows).hashes;
        // A column of few values then takes next to no memory.
        std::array<uint32_t, 1024> latest{};
        std::vector<Entry> found;
        found.reserve(rows.rows);
        for (size_t row = 0; row < rows.rows; ++row) {
            const uint64_t hash = hashes[row];
            if (cells->isNull(row) || (rounds > 1 && hash % rounds != round))
                continue;
            uint32_t& known = latest[hash % latest.size()];
            if (known < found.size() && found[known].hash == hash) {
                ++found[known].tally.rows;
                continue;
            }
            known = static_cast<uint32_t>(found.size());
            found.push_back({hash, {1, static_cast<uint32_t>(rows.numbers[row])}});
            ++starts_[partitionOf(hash) + 1];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        entries_.resize(found.size());
        auto next = starts_;
        for (const Entry& entry : found)
            entries_[next[partitionOf(entry.hash)]++] = entry;
    }

    std::span<const Entry> of(size_t partition) const {
        return {entries_.data() + starts_[partition], entries_.data() + starts_[partition + 1]};
    }

private:
    static size_t partitionOf(uint64_t hash) { return (hash >> 32) % partitions; }

    std::vector<Entry> entries_;
    std::array<uint32_t, partitions + 1> starts_{};
};

bool isUntidyCell(std::string_view text) {
    const auto isPlain = [](char c) { return c >= ' ' && c <= '~'; };
    return text.front() == ' ' || text.back() == ' ' ||
           (!std::ranges::all_of(text, isPlain) &&
            isUntidy(QString::fromUtf8(text.data(), static_cast<qsizetype>(text.size()))));
}

class Profiler {
public:
    Profiler(const RowView& view, size_t column)
        : view_(view.unsorted()), parts_(view_.parts()), column_(column), field_(view.schema()[column]),
          hasAxis_(isNumber(field_.type.type) || isTime(field_.type.type)) {}

    ColumnProfile profile() {
        constexpr uint64_t rowsPerRound = 32 << 20;
        const uint64_t rounds = view_.rows() / rowsPerRound + 1;
        for (uint64_t round = 0; round < rounds; ++round) {
            std::vector<HashedPart> hashed(parts_);
            forEachPart(view_, parts_, {&column_, 1}, [&](size_t index, const Batch& rows) {
                hashed[index] = {rows, rows.columns[column_], round, rounds};
                if (round == 0)
                    survey(rows, rows.columns[column_]);
            });
            parallelFor(RunOptions::defaultTuning().threads, HashedPart::partitions,
                        [&](size_t partition) { count(hashed, partition); });
        }
        for (const Tally& tally : commonest_) {
            const ColumnPtr cell = cellAt(tally.firstRow);
            profile_.commonest.push_back({spell(*cell, 0), tally.rows, hasValue(field_, cell, 0)});
        }
        if (least_.first <= greatest_.first) {
            profile_.least = spell(*cellAt(least_.second), 0);
            profile_.greatest = spell(*cellAt(greatest_.second), 0);
            if (profile_.distinct > mostCommonest)
                fillHistogram();
        }
        return profile_;
    }

private:
    /// A place on the axis, and a row that has it.
    using Extreme = std::pair<double, uint32_t>;

    ColumnPtr cellAt(uint32_t row) const {
        return view_.store->gather({&row, 1}, {&column_, 1}).columns[column_];
    }

    void survey(const Batch& rows, const ColumnPtr& cells) {
        const bool hasText = cells->type().storage() == Type::Text;
        const std::vector<double> places = hasAxis_ ? placesOnAxis(cells) : std::vector<double>();
        ColumnProfile own;
        Extreme least{INFINITY, 0};
        Extreme greatest{-INFINITY, 0};
        for (size_t row = 0; row < rows.rows; ++row) {
            if (cells->isNull(row)) {
                ++own.nulls;
                continue;
            }
            if (hasText && cells->texts()[row].empty())
                ++own.empties;
            else if (hasText && isUntidyCell(cells->texts()[row]))
                ++own.untidy;
            if (!hasAxis_)
                continue;
            own.strays += std::isnan(places[row]) ? 1 : 0;
            if (places[row] < least.first)
                least = {places[row], rows.numbers[row]};
            if (places[row] > greatest.first)
                greatest = {places[row], rows.numbers[row]};
        }
        const std::lock_guard lock(mutex_);
        profile_.rows += rows.rows;
        profile_.nulls += own.nulls;
        profile_.empties += own.empties;
        profile_.untidy += own.untidy;
        profile_.strays += own.strays;
        least_ = std::min(least_, least);
        greatest_ = std::max(greatest_, greatest);
    }

    void count(const std::vector<HashedPart>& hashed, size_t partition) {
        boost::unordered_flat_map<uint64_t, Tally> byHash;
        size_t entries = 0;
        for (const HashedPart& part : hashed)
            entries += part.of(partition).size();
        byHash.reserve(std::min<size_t>(entries, 1 << 15));
        for (const HashedPart& part : hashed) {
            for (const HashedPart::Entry& entry : part.of(partition))
                byHash.try_emplace(entry.hash, Tally{0, entry.tally.firstRow}).first->second.rows +=
                    entry.tally.rows;
        }
        std::vector<Tally> tallies;
        tallies.reserve(byHash.size());
        for (const auto& [hash, tally] : byHash)
            tallies.push_back(tally);
        keepCommonest(tallies);
        const std::lock_guard lock(mutex_);
        profile_.distinct += byHash.size();
        commonest_.insert(commonest_.end(), tallies.begin(), tallies.end());
        keepCommonest(commonest_);
    }

    void fillHistogram() {
        const std::vector<BinEdge> edges = binEdges(field_.type.type, least_.first, greatest_.first);
        if (edges.size() < 3)
            return;
        Field tested = field_;
        tested.type.sample.hasStrays = profile_.strays > 0;
        for (size_t bin = 0; bin + 1 < edges.size(); ++bin)
            profile_.histogram.push_back({edges[bin].label + " – " + edges[bin + 1].label, 0,
                                          fmt::format("{0} >= {1} AND {0} < {2}", valueOrNull(tested),
                                                      edges[bin].literal, edges[bin + 1].literal)});
        std::vector<double> bounds(edges.size());
        std::ranges::transform(edges, bounds.begin(), &BinEdge::place);
        forEachPart(view_, parts_, {&column_, 1}, [&](size_t, const Batch& rows) {
            // A cell without a place is above no bound, and so in the bin before the first.
            std::vector<uint64_t> counts(bounds.size() + 1);
            for (const double place : placesOnAxis(rows.columns[column_]))
                ++counts[std::ranges::count_if(bounds, [place](double bound) { return bound <= place; })];
            const std::lock_guard lock(mutex_);
            for (size_t bin = 0; bin < profile_.histogram.size(); ++bin)
                profile_.histogram[bin].rows += counts[bin + 1];
        });
    }

    const RowView view_;
    const size_t parts_;
    const size_t column_;
    const Field field_;
    const bool hasAxis_;
    std::mutex mutex_;
    ColumnProfile profile_;
    std::vector<Tally> commonest_;
    Extreme least_{INFINITY, 0};
    Extreme greatest_{-INFINITY, 0};
};

}

ColumnProfile profileColumn(const RowView& view, size_t column) {
    return Profiler(view, column).profile();
}

}
