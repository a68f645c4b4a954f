#pragma once

#include "algorithms/sorting/row_order.h"

namespace rowflow {

/// Decides the answer for a key that several rows match, by `onMultiple` and `orderBy`.
class MatchChooser {
public:
    enum class Rule : uint8_t {
        /// Matches that are the same in the fetched fields count as one; others are an error.
        MustAgree,
        First,
        Error,
        All,
        List,
    };

    /// Why "orderBy" cannot order the rows that share the equal parts of a key.
    struct Disorder {
        /// Empty where it can.
        std::string message;
        /// The stored row, where they count as that one and so need no order.
        std::string_view soleRow;

        bool fails() const { return !message.empty() && soleRow.empty(); }
    };

    /// Groups of stored rows, each put in order.
    struct Ranking {
        /// The row at each place.
        RowList rows;
        /// For each place, the row's fields as an answer of the kind One.
        std::vector<std::string_view> answers;
        /// For each row, bytes that compare as it sorts.
        ColumnPtr ranks;
        /// By the first place of the group.
        std::map<uint32_t, Disorder> disorders;
    };

    /// As many of a key's matches as its answer depends on.
    struct Shortlist {
        /// In order, each of the kind One.
        std::vector<std::string_view> answers;
        uint64_t unlisted = 0;
        Disorder disorder;
    };

    /// `fieldColumns` are positions in `columns`. A database has no order of its own, so there the values
    /// settle ties.
    MatchChooser(const ExpressionContext& context, const Json& settings, const Schema& columns,
                 const std::vector<size_t>& fieldColumns, bool hasOwnOrder, bool hasRanges);

    Rule rule() const { return rule_; }
    bool keepsAll() const { return rule_ == Rule::All || rule_ == Rule::List; }
    /// Whether rows that are stored alike count as one, whatever "orderBy" makes of them.
    bool mergesRepeats() const { return !hasRanges_ && (rule_ == Rule::MustAgree || rule_ == Rule::First); }
    bool usesContext() const { return order_.usesContext(); }
    /// The table's columns that a stored row must have: the fields, then what only the order needs.
    const std::vector<size_t>& storedColumns() const { return storedColumns_; }
    std::span<const ColumnType> fieldTypes() const { return std::span(storedTypes_).first(fieldCount_); }

    /// A stored row is an answer of the kind One, followed by the other stored columns.
    Ranking rank(std::span<const std::string_view> storedRows, std::span<const uint32_t> groupEnds) const;
    /// The places to shortlist of a group whose rows all match.
    RowList leadersOf(const Ranking& ranking, uint32_t begin, uint32_t end) const;
    /// The answer, which is one of the list's or else is made in `room`.
    std::string_view choose(const Shortlist& list, std::string& room) const;

private:
    std::string describe(std::string_view answer) const;

    RowOrder order_;
    Rule rule_;
    bool tiesGoByValue_;
    bool hasRanges_;
    size_t tableWidth_;
    size_t fieldCount_;
    std::vector<size_t> storedColumns_;
    std::vector<ColumnType> storedTypes_;
};

}
