#pragma once

#include "expressions/terms/term.h"

namespace rowflow {

/// The rows that a term is evaluated for: a whole batch, or those that reach a branch.
class Scope {
public:
    explicit Scope(const Batch& batch) : batch_(batch), size_(batch.rows) {}
    /// `rows` are sorted positions in `parent`.
    Scope(Scope& parent, std::span<const uint32_t> rows)
        : batch_(parent.batch_), size_(rows.size()), parent_(&parent), rows_(rows) {}

    size_t size() const { return size_; }
    ColumnPtr column(size_t position);

    /// Evaluates `term` for some of the rows, which are sorted. Errors are numbered as in this scope.
    ColumnPtr evaluateFor(const Term& term, std::span<const uint32_t> rows, RowErrors& errors);

    /// Evaluates `term`, unless this scope or one around it has a result of that type for `source`.
    ColumnPtr evaluateOnce(const Term& term, const Term* source, RowErrors& errors);

private:
    struct Result {
        const Term* source;
        ColumnPtr column;
        std::vector<RowError> errors;
    };

    const Result* recall(const Term* source, const ColumnType& type);

    const Batch& batch_;
    size_t size_;
    Scope* parent_ = nullptr;
    std::span<const uint32_t> rows_;
    std::vector<ColumnPtr> takenColumns_;
    std::vector<Result> results_;
};

}
