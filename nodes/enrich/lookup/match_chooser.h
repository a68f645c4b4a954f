#pragma once

#include "algorithms/hashing/row_table.h"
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

    /// Some stored rows, put in order.
    struct Ranking {
        RowList order;
        std::vector<ColumnPtr> fields;
        /// Each row's fields as an answer of the kind One.
        PackedRows answers;
        /// The rows whose place cannot be told.
        RowErrors errors;
    };

    /// `fieldColumns` are positions in `columns`. A database has no order of its own, so there the values
    /// settle ties.
    MatchChooser(const ExpressionContext& context, const Json& settings, const Schema& columns,
                 const std::vector<size_t>& fieldColumns, bool hasOwnOrder);

    Rule rule() const { return rule_; }
    bool usesContext() const { return order_.usesContext(); }
    /// The table's columns that a stored row must have: the fields, then what only the order needs.
    const std::vector<size_t>& storedColumns() const { return storedColumns_; }
    std::span<const ColumnType> fieldTypes() const { return std::span(storedTypes_).first(fieldCount_); }

    /// The answer for the rows that share the key of `last`.
    std::string choose(StoredRow last) const;

    /// From the start of each row's stored columns.
    Ranking rank(std::vector<const char*> cursors) const;

    static std::string answerOfAll(const Ranking& ranking, std::span<const uint32_t> rowsInOrder);
    /// `count` is like "3" or "several".
    static std::string conflictBetween(const Ranking& ranking, uint32_t first, uint32_t second,
                                       std::string_view count);
    static std::string orderFailure(std::string_view message);

private:
    RowOrder order_;
    Rule rule_;
    bool tiesGoByValue_;
    size_t tableWidth_;
    size_t fieldCount_;
    std::vector<size_t> storedColumns_;
    std::vector<ColumnType> storedTypes_;
};

}
