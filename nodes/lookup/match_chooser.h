#pragma once

#include "nodes/matching/fetched_fields.h"
#include "nodes/matching/row_order.h"
#include "nodes/matching/row_table.h"

namespace rowflow {

/// Decides the answer for a key that several rows have, by `onMultiple` and `orderBy`.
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

    MatchChooser(const BindContext& node, const Table& table, const FetchedFields& fields);

    Rule rule() const { return rule_; }
    bool usesContext() const { return order_.usesContext(); }
    /// The table's columns that a stored row must have: the fields, then what only the order needs.
    const std::vector<size_t>& storedColumns() const { return storedColumns_; }

    /// The answer for the rows that share the key of `last`.
    std::string choose(StoredRow last) const;

private:
    RowOrder order_;
    Rule rule_;
    /// A database gives its rows in no fixed order, so there the values settle ties.
    bool tiesGoByValue_;
    size_t tableWidth_;
    size_t fieldCount_;
    std::vector<size_t> storedColumns_;
    std::vector<ColumnType> storedTypes_;
};

}
