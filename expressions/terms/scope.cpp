#include "expressions/terms/scope.h"

namespace rowflow {

ColumnPtr Scope::column(size_t position) {
    if (!parent_)
        return batch_.columns[position];
    takenColumns_.resize(batch_.columns.size());
    if (!takenColumns_[position])
        takenColumns_[position] = take(*parent_->column(position), rows_);
    return takenColumns_[position];
}

ColumnPtr Scope::evaluateFor(const Term& term, std::span<const uint32_t> rows, RowErrors& errors) {
    if (rows.size() == size_)
        return term.evaluate(*this, errors);
    Scope branch(*this, rows);
    RowErrors branchErrors = errors.alike();
    ColumnPtr column = term.evaluate(branch, branchErrors);
    errors.addFromTaken(branchErrors, rows);
    return column;
}

ColumnPtr Scope::evaluateOnce(const Term& term, const Term* source, RowErrors& errors) {
    const Result* result = recall(source, term.type());
    if (!result) {
        RowErrors own = errors.alike();
        ColumnPtr column = term.evaluate(*this, own);
        // Its next user may want the messages.
        if (!own.empty() && !own.wantsMessages()) {
            errors.addWithContext(own, {});
            return column;
        }
        result = &results_.emplace_back(Result{source, std::move(column), own.inRowOrder()});
    }
    for (const RowError& error : result->errors)
        errors.add(error.row, error.message, error.code);
    return result->column;
}

const Scope::Result* Scope::recall(const Term* source, const ColumnType& type) {
    for (const Result& result : results_) {
        if (result.source == source && result.column->type() == type)
            return &result;
    }
    const Result* outer = parent_ ? parent_->recall(source, type) : nullptr;
    if (!outer)
        return nullptr;
    Result& result = results_.emplace_back(Result{source, take(*outer->column, rows_), {}});
    for (const RowError& error : outer->errors) {
        const auto found = std::ranges::lower_bound(rows_, error.row);
        if (found != rows_.end() && *found == error.row)
            result.errors.push_back(
                {static_cast<uint32_t>(found - rows_.begin()), error.code, error.message});
    }
    return &result;
}

}
