#pragma once

#include "runtime/functions/function.h"

#include <functional>

namespace rowflow {

class Scope;

/// A part of a checked expression. Any thread may evaluate it: what belongs to one batch is in its Scope.
class Term {
public:
    explicit Term(ColumnType type) : type_(std::move(type)) {}
    virtual ~Term() = default;

    const ColumnType& type() const { return type_; }

    /// One cell for each row of the scope. The cell of a row that fails may hold any value.
    virtual ColumnPtr evaluate(Scope& scope, RowErrors& errors) const = 0;

    /// The one cell of a term that is the same for every row and cannot fail.
    virtual ColumnPtr constant() const { return nullptr; }

    /// Empty unless the term is a plain column.
    virtual std::string_view columnName() const { return {}; }

private:
    ColumnType type_;
};

using TermPtr = std::shared_ptr<const Term>;
using Terms = std::vector<TermPtr>;
using ColumnMap = std::function<ColumnPtr(const ColumnPtr&, RowErrors&)>;

TermPtr constantTerm(ColumnPtr cell);
TermPtr nullTerm(const ColumnType& type);
TermPtr columnTerm(size_t position, std::string name, const ColumnType& type);

/// A constant in place of `term`, if all of its `inputs` are constant and it does not fail.
TermPtr folded(TermPtr term, const Terms& inputs);

/// Turns the whole column of `input` into one of `type`.
TermPtr mapTerm(const TermPtr& input, const ColumnType& type, ColumnMap map);

/// Evaluated once however often it is used.
TermPtr sharedTerm(const TermPtr& term);

/// As `sharedTerm`, together with every other conversion of `source` to the same type.
TermPtr sharedConversion(const TermPtr& conversion, const TermPtr& source);

/// The arguments already have the types of the parameters. Throws Error if a constant cannot be prepared.
TermPtr callTerm(const Overload& overload, const Terms& arguments);

/// The column with NULL in each row that failed.
ColumnPtr withNullsFor(const ColumnPtr& column, const RowErrors& errors);

}
