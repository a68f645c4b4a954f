#include "expressions/terms/term.h"

#include "expressions/terms/scope.h"

namespace rowflow {
namespace {

class ConstantTerm : public Term {
public:
    explicit ConstantTerm(ColumnPtr cell) : Term(cell->type()), cell_(std::move(cell)) {}

    ColumnPtr evaluate(Scope& scope, RowErrors&) const override { return repeat(*cell_, scope.size()); }
    ColumnPtr constant() const override { return cell_; }

private:
    ColumnPtr cell_;
};

class ColumnTerm : public Term {
public:
    ColumnTerm(size_t position, std::string name, const ColumnType& type)
        : Term(type), position_(position), name_(std::move(name)) {}

    ColumnPtr evaluate(Scope& scope, RowErrors&) const override { return scope.column(position_); }
    std::string_view columnName() const override { return name_; }

private:
    size_t position_;
    std::string name_;
};

class MapTerm : public Term {
public:
    MapTerm(TermPtr input, const ColumnType& type, ColumnMap map)
        : Term(type), input_(std::move(input)), map_(std::move(map)) {}

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        return map_(input_->evaluate(scope, errors), errors);
    }

private:
    TermPtr input_;
    ColumnMap map_;
};

class SharedTerm : public Term {
public:
    SharedTerm(TermPtr term, TermPtr source)
        : Term(term->type()), term_(std::move(term)), source_(std::move(source)) {}

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        return scope.evaluateOnce(*term_, source_.get(), errors);
    }

private:
    TermPtr term_;
    TermPtr source_;
};

}

TermPtr constantTerm(ColumnPtr cell) {
    return std::make_shared<ConstantTerm>(std::move(cell));
}

TermPtr nullTerm(const ColumnType& type) {
    return constantTerm(makeNullColumn(type, 1));
}

TermPtr columnTerm(size_t position, std::string name, const ColumnType& type) {
    return std::make_shared<ColumnTerm>(position, std::move(name), type);
}

TermPtr folded(TermPtr term, const Terms& inputs) {
    if (!std::ranges::all_of(inputs, [](const TermPtr& input) { return input->constant() != nullptr; }))
        return term;
    const Batch oneRow{{}, 1};
    Scope scope(oneRow);
    RowErrors errors;
    ColumnPtr cell = term->evaluate(scope, errors);
    // A failure is left for the rows that reach it, of which there may be none.
    return errors.empty() ? constantTerm(std::move(cell)) : std::move(term);
}

TermPtr mapTerm(const TermPtr& input, const ColumnType& type, ColumnMap map) {
    return folded(std::make_shared<MapTerm>(input, type, std::move(map)), {input});
}

TermPtr sharedTerm(const TermPtr& term) {
    return sharedConversion(term, term);
}

TermPtr sharedConversion(const TermPtr& conversion, const TermPtr& source) {
    if (conversion->constant() || !conversion->columnName().empty())
        return conversion;
    return std::make_shared<SharedTerm>(conversion, source);
}

ColumnPtr withNullsFor(const ColumnPtr& column, const RowErrors& errors) {
    if (errors.empty())
        return column;
    auto copy = relabel(*column, column->type());
    for (const uint32_t row : errors.rows())
        copy->setNull(row);
    return copy;
}

}
