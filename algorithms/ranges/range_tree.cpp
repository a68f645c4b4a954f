#include "algorithms/ranges/range_tree.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace rowflow {

std::pair<uint32_t, uint32_t> RangeTree::Scale::positionsOf(const OrderedKeys& bounds, size_t bound) const {
    const uint64_t head = bounds.head(bound);
    // Without a branch, since each step of the search goes either way.
    size_t first = 0;
    for (size_t count = heads.size(); count > 0; count /= 2)
        first += heads[first + count / 2 - (count % 2 == 0 ? 1 : 0)] < head ? (count + 1) / 2 : 0;
    if (first == heads.size() || heads[first] != head)
        return {first, first};
    const auto orderOf = [&](uint32_t row) { return condition.values.compare(row, bounds, bound); };
    const auto isLess = [&](uint32_t row) { return orderOf(row) < 0; };
    const auto start = rows.begin() + static_cast<ptrdiff_t>(first);
    const auto found = isLess(*start) ? std::partition_point(start, rows.end(), isLess) : start;
    const size_t less = found - rows.begin();
    return {less, less + (found != rows.end() && orderOf(*found) == 0 ? 1 : 0)};
}

RangeTree::RangeTree(std::vector<Condition> conditions, std::span<const uint32_t> groupEnds, RowList variants)
    : variants_(std::move(variants)), rows_(allRows(variants_.size())) {
    for (Condition& condition : conditions)
        scales_.push_back({std::move(condition)});
    const size_t width = scales_.size();
    const std::vector<uint32_t> values = numberValues();
    const auto valuesOf = [&](uint32_t row) { return std::span(values).subspan(row * width, width); };
    for (uint32_t begin = 0; const uint32_t end : groupEnds) {
        std::sort(rows_.begin() + begin, rows_.begin() + end, [&](uint32_t a, uint32_t b) {
            return std::ranges::lexicographical_compare(valuesOf(a), valuesOf(b));
        });
        begin = end;
    }
    rowValues_.reserve(values.size());
    for (const uint32_t row : rows_)
        std::ranges::copy(valuesOf(row), std::back_inserter(rowValues_));

    nodes_.resize(std::bit_ceil(rows_.size() / rowsInLeaf + 1) * 2);
    nodeSpans_.resize(nodes_.size() * width);
    summarise(1, 0, static_cast<uint32_t>(rows_.size()));
}

/// For each row, the position of its value in each scale.
std::vector<uint32_t> RangeTree::numberValues() {
    const size_t width = scales_.size();
    std::vector<uint32_t> numbers(rows_.size() * width, noRow);
    for (size_t slot = 0; slot < width; ++slot) {
        Scale& scale = scales_[slot];
        const OrderedKeys& values = scale.condition.values;
        RowList sorted = rows_;
        std::erase_if(sorted, [&](uint32_t row) { return !values.hasOrder(row); });
        std::ranges::sort(sorted, [&](uint32_t a, uint32_t b) { return values.compare(a, values, b) < 0; });
        for (const uint32_t row : sorted) {
            if (scale.rows.empty() || values.compare(scale.rows.back(), values, row) != 0) {
                scale.heads.push_back(values.head(row));
                scale.rows.push_back(row);
            }
            numbers[row * width + slot] = static_cast<uint32_t>(scale.rows.size() - 1);
        }
    }
    return numbers;
}

void RangeTree::summarise(size_t node, uint32_t begin, uint32_t end) {
    const size_t width = scales_.size();
    bool isFirst = true;
    const auto include = [&](const Node& part, auto spanOf) {
        nodes_[node].firstRow = std::min(nodes_[node].firstRow, part.firstRow);
        nodes_[node].variant =
            std::exchange(isFirst, false) || nodes_[node].variant == part.variant ? part.variant : noRow;
        for (size_t slot = 0; slot < width; ++slot) {
            Span& span = nodeSpans_[node * width + slot];
            span = {std::min(span.least, spanOf(slot).least), std::max(span.greatest, spanOf(slot).greatest)};
        }
    };
    if (end - begin <= rowsInLeaf) {
        for (uint32_t row = begin; row < end; ++row)
            include({rows_[row], variants_[rows_[row]]}, [&](size_t slot) {
                return Span{rowValues_[row * width + slot], rowValues_[row * width + slot]};
            });
        return;
    }
    const uint32_t split = begin + (end - begin) / 2;
    summarise(node * 2, begin, split);
    summarise(node * 2 + 1, split, end);
    for (const size_t child : {node * 2, node * 2 + 1})
        include(nodes_[child], [&](size_t slot) { return nodeSpans_[child * width + slot]; });
}

/// False if the query can match nothing.
bool RangeTree::accept(Search& search) const {
    for (size_t slot = 0; slot < scales_.size(); ++slot) {
        const OrderedKeys& bounds = search.query.bounds[slot];
        if (!bounds.hasOrder(search.query.bound))
            return false;
        const KeyOperator op = scales_[slot].condition.op;
        const auto count = static_cast<uint32_t>(scales_[slot].rows.size());
        const auto [less, notGreater] = scales_[slot].positionsOf(bounds, search.query.bound);
        switch (op) {
        case KeyOperator::Less:
        case KeyOperator::LessOrEqual:
            search.accepted.push_back({0, op == KeyOperator::Less ? less : notGreater, count});
            break;
        case KeyOperator::Greater:
        case KeyOperator::GreaterOrEqual:
            search.accepted.push_back({op == KeyOperator::Greater ? notGreater : less, count, count});
            break;
        default:
            search.accepted.push_back({0, count, notGreater > less ? less : count});
        }
    }
    return true;
}

bool RangeTree::meets(uint32_t position, const Search& search) const {
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const uint32_t value = rowValues_[position * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        if (value < accepted.begin || value >= accepted.end || value == accepted.excluded)
            return false;
    }
    return !search.query.filter || search.query.filter(rows_[position]);
}

inline bool RangeTree::mayMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const {
    bool may = (end > search.query.begin) & (begin < search.query.end);
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const Span span = nodeSpans_[node * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        may &= (span.greatest >= accepted.begin) & (span.least < accepted.end) &
               ((span.least != accepted.excluded) | (span.greatest != span.least));
    }
    return may;
}

inline bool RangeTree::allMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const {
    bool all = (begin >= search.query.begin) & (end <= search.query.end) & !search.query.filter;
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const Span span = nodeSpans_[node * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        all &= (span.least >= accepted.begin) & (span.greatest < accepted.end) &
               ((accepted.excluded < span.least) | (accepted.excluded > span.greatest));
    }
    return all;
}

/// Some row below `node` may meet the conditions.
void RangeTree::descend(size_t node, uint32_t begin, uint32_t end, Search& search) const {
    // Mostly just one half can hold a match, and following it takes no unpredictable branch.
    while (end - begin > rowsInLeaf) {
        const uint32_t split = begin + (end - begin) / 2;
        const bool left = mayMeet(node * 2, begin, split, search);
        const bool right = mayMeet(node * 2 + 1, split, end, search);
        if (left == right) {
            if (left)
                descendBoth(node, begin, end, search);
            return;
        }
        node = node * 2 + static_cast<size_t>(right);
        begin += (split - begin) * static_cast<uint32_t>(right);
        end -= (end - split) * static_cast<uint32_t>(left);
    }
    for (uint32_t position = std::max(begin, search.query.begin); position < std::min(end, search.query.end);
         ++position) {
        if (!meets(position, search) || variants_[rows_[position]] == search.unwantedVariant)
            continue;
        ++search.matchesSeen;
        if (search.all)
            search.all->push_back(rows_[position]);
        else
            search.best = std::min(search.best, rows_[position]);
    }
}

void RangeTree::descendBoth(size_t node, uint32_t begin, uint32_t end, Search& search) const {
    const Node& summary = nodes_[node];
    if (search.unwantedVariant != noRow && summary.variant == search.unwantedVariant)
        return;
    if (summary.firstRow >= search.best || (!search.all && allMeet(node, begin, end, search) &&
                                            variants_[summary.firstRow] != search.unwantedVariant)) {
        search.best = std::min(search.best, summary.firstRow);
        search.matchesSeen += 2;
        return;
    }
    // The half with the earlier row goes first, so that the other can mostly be skipped.
    const uint32_t split = begin + (end - begin) / 2;
    const bool rightFirst = nodes_[node * 2 + 1].firstRow < nodes_[node * 2].firstRow;
    for (const bool right : {rightFirst, !rightFirst})
        descend(node * 2 + (right ? 1 : 0), right ? split : begin, right ? end : split, search);
}

std::pair<uint32_t, uint32_t> RangeTree::first(const Query& query, bool wantsSecond) const {
    Search search{query};
    if (accept(search))
        descend(1, 0, static_cast<uint32_t>(rows_.size()), search);
    const uint32_t first = std::exchange(search.best, noRow);
    if (first != noRow && wantsSecond && search.matchesSeen > 1) {
        search.unwantedVariant = variants_[first];
        descend(1, 0, static_cast<uint32_t>(rows_.size()), search);
    }
    return {first, search.best};
}

RowList RangeTree::all(const Query& query) const {
    RowList matches;
    Search search{.query = query, .all = &matches};
    if (accept(search))
        descend(1, 0, static_cast<uint32_t>(rows_.size()), search);
    std::ranges::sort(matches);
    return matches;
}

}
