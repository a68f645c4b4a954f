#pragma once

#include "algorithms/matching/key_matcher.h"
#include "algorithms/ranges/ordered_key.h"

#include <boost/container/small_vector.hpp>

#include <functional>

namespace rowflow {

/// Finds, among the rows of a group, those whose values meet some bounds.
///
/// The rows of each group are sorted by their values. A binary tree over them knows, for each stretch, the
/// least and greatest value of each condition and its first row. So finding a band takes a number of steps
/// that grows with the logarithm of the rows.
class RangeTree {
public:
    struct Condition {
        /// Any but Equal and Like.
        KeyOperator op;
        OrderedKeys values;
    };

    struct Query {
        /// The rows of one group.
        uint32_t begin;
        uint32_t end;
        /// For each condition a column, in which `bound` is the row.
        std::span<const OrderedKeys> bounds;
        size_t bound;
        /// A further test of a row, if there is one.
        std::function<bool(uint32_t row)> filter;
    };

    /// The rows of a group are consecutive. `variants` is equal for the rows that count as one.
    RangeTree(std::vector<Condition> conditions, std::span<const uint32_t> groupEnds, RowList variants);

    /// The first row that matches, and with `wantsSecond` the first of another variant; or `noRow`.
    std::pair<uint32_t, uint32_t> first(const Query& query, bool wantsSecond) const;
    /// In ascending order.
    RowList all(const Query& query) const;

private:
    static constexpr size_t rowsInLeaf = 8;

    /// A condition's distinct values in ascending order. A row's value is known by its position here.
    struct Scale {
        Condition condition;
        RowList rows;
        /// Their heads by themselves, of which far more fit in the processor's cache.
        std::vector<uint64_t> heads;

        /// How many values are less than the bound, and how many are not greater.
        std::pair<uint32_t, uint32_t> positionsOf(const OrderedKeys& bounds, size_t bound) const;
    };

    struct Span {
        uint32_t least = noRow;
        uint32_t greatest = 0;
    };

    /// What one query accepts of a condition's values: from `begin` up to `end`, without `excluded`.
    struct Accepted {
        uint32_t begin;
        uint32_t end;
        uint32_t excluded;
    };

    struct Node {
        uint32_t firstRow = noRow;
        /// The one variant of its rows, or `noRow`.
        uint32_t variant = noRow;
    };

    struct Search {
        const Query& query;
        boost::container::small_vector<Accepted, 4> accepted;
        /// Where all matches are wanted.
        RowList* all = nullptr;
        /// Otherwise the first so far, among the rows that are not of `unwantedVariant`.
        uint32_t best = noRow;
        uint32_t unwantedVariant = noRow;
        /// At most 1 if no second row can have met the conditions.
        size_t matchesSeen = 0;
    };

    std::vector<uint32_t> numberValues();
    void summarise(size_t node, uint32_t begin, uint32_t end);
    bool accept(Search& search) const;
    void descend(size_t node, uint32_t begin, uint32_t end, Search& search) const;
    void descendBoth(size_t node, uint32_t begin, uint32_t end, Search& search) const;
    bool mayMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const;
    bool allMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const;
    bool meets(uint32_t position, const Search& search) const;

    std::vector<Scale> scales_;
    RowList variants_;
    /// The row at each position.
    RowList rows_;
    /// For each position and each node, one entry for each condition. A value that has no order is `noRow`.
    std::vector<uint32_t> rowValues_;
    std::vector<Span> nodeSpans_;
    std::vector<Node> nodes_;
};

}
