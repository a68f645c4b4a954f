#pragma once

#include "algorithms/matching/orderable.h"
#include "expressions/expression_setting.h"
#include "runtime/columns/sort_keys.h"

namespace rowflow {

/// An `orderable` part of an expression. JSON is refused, since only all rows could tell its order.
ExpressionPtr compileOrderable(const Syntax& value, std::string_view text, const Schema& columns,
                               const ExpressionContext& context);

/// An order of rows, such as "valid_from DESC, id". NULLs come last unless a term says NULLS FIRST.
class RowOrder {
public:
    /// From the text of a setting `orderBy`, which may be empty. Throws SettingError.
    RowOrder(const ExpressionContext& context, const std::string& setting, const Schema& columns);
    /// From a clause ORDER BY in `text`, or null. Throws ExpressionError.
    RowOrder(const Syntax* clause, std::string_view text, const Schema& columns,
             const ExpressionContext& context);

    bool empty() const { return terms_.empty(); }
    std::vector<size_t> columnsUsed() const;
    bool usesContext() const;
    /// Whether `check` can fail, which takes all the rows to tell.
    bool checksMixtures() const;
    /// A line for each term, which says how it compares.
    std::vector<std::string> explanation() const;

    /// Bytes for each row that compare in this order, with ties going by the values of `tieBreakers`. A row
    /// whose place cannot be told is added to `errors`.
    ColumnPtr ranks(const Batch& rows, std::span<const ColumnPtr> tieBreakers, RowErrors& errors) const;

    /// What one run has seen in each term.
    using Mixtures = std::vector<JsonMixture>;
    Mixtures startMixtures() const { return Mixtures(terms_.size()); }
    /// Bytes for each row that compare in this order.
    ColumnPtr keys(const Batch& rows, RowErrors& errors, Mixtures& mixtures) const;
    /// After the last row. Throws RunError.
    void check(const Mixtures& mixtures) const;

private:
    struct Term {
        ExpressionPtr expression;
        std::string text;
        bool descending;
        bool nullsFirst;
    };

    std::vector<SortTerm> evaluate(const Batch& rows, RowErrors& errors) const;

    std::vector<Term> terms_;
};

}
