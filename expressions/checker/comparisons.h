#pragma once

#include "expressions/terms/term.h"

/// Each function throws Error for types that cannot be compared.
namespace rowflow {

bool isComparison(std::string_view symbol);

/// The type in which the two are compared.
Type comparisonType(const TermPtr& left, const TermPtr& right, bool forEquality);

/// `symbol` is one of = <> < <= > >=.
TermPtr compareTerm(std::string_view symbol, const TermPtr& first, const TermPtr& second);

TermPtr inTerm(const TermPtr& subject, std::span<const TermPtr> list);
TermPtr isDistinctTerm(const TermPtr& left, const TermPtr& right);
TermPtr isNullTerm(const TermPtr& term);

/// GREATEST for ">", LEAST for "<".
TermPtr extremeTerm(std::string_view symbol, const Terms& values);

}
