#include "analysis/results/rows_change.h"

#include "algorithms/matching/key_matcher.h"
#include "analysis/results/row_view.h"
#include "runtime/columns/convert.h"
#include "runtime/run/run.h"
#include "runtime/scheduler/in_order.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <bit>

namespace rowflow {
namespace {

using Hashes = std::vector<uint64_t>;

Hashes hashesOfRows(const std::shared_ptr<const RowStore>& store, const std::vector<size_t>& columns) {
    constexpr uint64_t oddNumber = 0x9E3779B97F4A7C15;
    Hashes hashes(store->rows());
    forEachPart({store}, store->blocks(), columns, [&](size_t, const Batch& rows) {
        uint64_t* own = hashes.data() + rows.numbers.first;
        for (const size_t column : columns) {
            const ColumnPtr texts = asText(rows.columns[column]);
            for (size_t row = 0; row < rows.rows; ++row)
                own[row] = std::rotl(own[row] * oddNumber, 29) +
                           (texts->isNull(row) ? 1 : hashKey(texts->texts()[row]));
        }
    });
    return hashes;
}

/// Takes out the rows that are the same in the same place, and gives whether any are left on both sides.
bool dropUnmoved(Hashes& before, Hashes& after) {
    const size_t common = std::min(before.size(), after.size());
    size_t kept = 0;
    for (size_t row = 0; row < common; ++row) {
        before[kept] = before[row];
        after[kept] = after[row];
        kept += before[row] == after[row] ? 0 : 1;
    }
    for (Hashes* side : {&before, &after})
        side->erase(side->begin() + static_cast<ptrdiff_t>(kept),
                    side->begin() + static_cast<ptrdiff_t>(common));
    return kept > 0;
}

uint64_t countCommon(Hashes& before, Hashes& after) {
    parallelFor(RunOptions::defaultTuning().threads, 2,
                [&](size_t side) { std::ranges::sort(side == 0 ? before : after); });
    uint64_t common = 0;
    for (auto one = before.begin(), other = after.begin(); one != before.end() && other != after.end();) {
        const auto order = *one <=> *other;
        common += std::is_eq(order) ? 1 : 0;
        one += std::is_lteq(order) ? 1 : 0;
        other += std::is_gteq(order) ? 1 : 0;
    }
    return common;
}

struct PairedColumns {
    std::vector<size_t> before;
    std::vector<size_t> after;
    std::vector<std::string> phrases;

    PairedColumns(const Schema& old, const Schema& now) {
        std::map<std::string_view, size_t> oldPlaces;
        for (const Field& field : old)
            oldPlaces.emplace(field.name, oldPlaces.size());
        std::vector<std::string> added;
        std::vector<std::string> renamed;
        std::vector<std::string> retyped;
        for (size_t column = 0; column < now.size(); ++column) {
            const auto found = oldPlaces.find(now[column].name);
            const bool isRenamed = found == oldPlaces.end() && old.size() == now.size() &&
                                   old[column].type == now[column].type &&
                                   std::ranges::count(now, old[column].name, &Field::name) == 0;
            if (found == oldPlaces.end())
                (isRenamed ? renamed : added).push_back(now[column].name);
            if (found == oldPlaces.end() && !isRenamed)
                continue;
            before.push_back(isRenamed ? column : found->second);
            after.push_back(column);
            if (old[before.back()].type.type != now[column].type.type)
                retyped.push_back(now[column].name);
        }
        std::vector<std::string> removed;
        std::vector<bool> stays(old.size());
        for (const size_t column : before)
            stays[column] = true;
        for (size_t column = 0; column < old.size(); ++column) {
            if (!stays[column])
                removed.push_back(old[column].name);
        }
        mention(added, "added");
        mention(removed, "removed");
        mention(renamed, "in place of another");
        mention(retyped, "of another type");
    }

    void mention(const std::vector<std::string>& names, std::string_view what) {
        if (!names.empty())
            phrases.push_back(fmt::format("{} {}",
                                          names.size() == 1 ? "column " + inQuotes(names.front())
                                                            : countOf(names.size(), "column"),
                                          what));
    }
};

}

std::string describeChange(const std::shared_ptr<const RowStore>& before,
                           const std::shared_ptr<const RowStore>& after) {
    const PairedColumns columns(before->schema(), after->schema());
    std::vector<std::string> phrases;
    if (before != after) {
        Hashes old = hashesOfRows(before, columns.before);
        Hashes now = hashesOfRows(after, columns.after);
        const bool differs = dropUnmoved(old, now);
        const uint64_t changed = differs ? std::min(old.size(), now.size()) - countCommon(old, now) : 0;
        const uint64_t difference = std::max(old.size(), now.size()) - std::min(old.size(), now.size());
        if (changed > 0)
            phrases.push_back(countOf(changed, "row") + " changed");
        if (difference > 0)
            phrases.push_back(countOf(difference, now.size() < old.size() ? "fewer row" : "more row"));
        if (differs && phrases.empty())
            phrases.emplace_back("the same rows in another order");
    }
    phrases.insert(phrases.end(), columns.phrases.begin(), columns.phrases.end());
    return phrases.empty() ? "no row changed" : fmt::to_string(fmt::join(phrases, ", "));
}

}
