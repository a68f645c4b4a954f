#pragma once

#include "algorithms/ranges/ordered_key.h"
#include "expressions/functions/like_pattern.h"
#include "nodes/enrich/lookup/answer.h"
#include "nodes/enrich/lookup/match_chooser.h"

namespace rowflow {

/// Finds, among the rows that share the equal parts of a key, those that meet its other conditions.
///
/// The rows are sorted by equal key and then by the conditions' columns. A binary tree over them knows,
/// for each stretch, the least and greatest value of each column and its best row by `orderBy`. So a band,
/// or the price in force on a day, takes a number of steps that grows with the logarithm of the rows.
class RangeIndex {
public:
    /// Each row of `table` has as its cells its whole key, and then an answer with the stored columns.
    RangeIndex(const RowTable& table, const KeyMatcher& matcher, const MatchChooser& chooser);

    /// The answer for the whole key `key`, whose equal parts found `last`. Any new text goes into `answers`.
    std::string_view answer(StoredRow last, std::string_view key, Column& answers) const;

private:
    static constexpr uint32_t none = std::numeric_limits<uint32_t>::max();
    static constexpr size_t rowsInLeaf = 8;

    struct Condition {
        size_t part;
        KeyOperator op;
        bool zoned;
        /// Distinct and ascending. A row's value is its position here.
        std::vector<OrderedKey> values;
        /// The values' heads by themselves, of which far more fit in the processor's cache.
        std::vector<uint64_t> heads;

        /// How many values are less than `value`, and how many are not greater.
        std::pair<uint32_t, uint32_t> positionsOf(const OrderedKey& value) const;
    };

    struct Group {
        uint32_t begin;
        uint32_t end;
        /// An answer, where `orderBy` cannot order the rows.
        std::string failure;
    };

    struct Span {
        uint32_t least = none;
        uint32_t greatest = 0;
    };

    /// What one key accepts of a condition's values: from `begin` up to `end`, without `excluded`.
    struct Accepted {
        uint32_t begin;
        uint32_t end;
        uint32_t excluded;
    };

    struct Row {
        /// In `ranking_`.
        uint32_t index;
        uint32_t place;
        /// Equal for rows that count as one match.
        uint32_t variant;
    };

    struct Node {
        uint32_t bestPlace = none;
        /// The one variant of its rows, or none.
        uint32_t variant = none;
    };

    struct Search;

    void addRows(const RowTable& table, std::vector<const char*>& cursors);
    std::vector<uint32_t> numberValues();
    void numberRows();
    void summarise(size_t node, uint32_t begin, uint32_t end);
    bool accept(std::string_view key, Search& search) const;
    void descend(size_t node, uint32_t begin, uint32_t end, Search& search) const;
    void descendBoth(size_t node, uint32_t begin, uint32_t end, Search& search) const;
    bool mayMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const;
    bool allMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const;
    bool meets(uint32_t position, const Search& search) const;

    const KeyMatcher& matcher_;
    MatchChooser::Rule rule_;
    std::vector<Condition> conditions_;
    std::vector<size_t> likeParts_;
    boost::unordered_flat_map<const char*, Group> groups_;
    MatchChooser::Ranking ranking_;
    /// By index in `ranking_`.
    std::vector<std::string_view> keys_;
    /// By place in the order.
    std::vector<uint32_t> variantAt_;

    std::vector<Row> rows_;
    /// For each row and each node, one entry for each condition. A value that has no order is `none`.
    std::vector<uint32_t> rowValues_;
    std::vector<Span> nodeSpans_;
    std::vector<Node> nodes_;
};

}
