#pragma once

#include "expressions/terms/term.h"

/// Terms that evaluate each part only for the rows that need it.
namespace rowflow {

/// `parts` are pairs of a bool and a result, then the result for the other rows. Results have one type.
TermPtr caseTerm(const Terms& parts);

/// The first of `values` that is not NULL. They have one type.
TermPtr coalesceTerm(const Terms& values);

/// AND where `decisive` is false, OR where it is true. A row that one operand decides does not fail
/// in another, whichever comes first.
TermPtr logicTerm(bool decisive, const Terms& operands);

/// NULL in place of an error.
TermPtr tryTerm(const TermPtr& input);

}
