#pragma once

#include "expressions/terms/term.h"

/// Which types turn into which. Each function throws Error where no value of the type ever could.
namespace rowflow {

/// A NULL that takes whatever type is wanted.
bool isUntypedNull(const Term& term);

/// Text and JSON, whose cells may hold a value of any type.
bool isUntyped(const Term& term);

/// How far-fetched it is to use `term` as `target` unasked, from 0 up; nothing if that is not allowed.
std::optional<int> conversionCost(const Term& term, Type target, Conversion conversion = Conversion::Exact);

/// The term as a value of `target`, without rounding or cutting.
TermPtr convertTerm(const TermPtr& term, Type target);

/// CAST, which rounds numbers, cuts times and takes a time without a zone as UTC.
TermPtr castTerm(const TermPtr& term, Type target);

/// CAST to a type as SQL names it, with the numbers in its brackets.
TermPtr castToNamedType(const TermPtr& term, std::string_view name, std::span<const int64_t> modifiers);

/// The term as an argument for `parameter`.
TermPtr argumentTerm(const TermPtr& term, const Parameter& parameter);

/// The terms in one type that keeps every cell as it is, for the results of CASE and its kin.
Terms inCommonType(const Terms& terms);

/// What to add to a message about types that do not go together; often nothing.
std::string_view adviceOnTypes(const Terms& terms);

}
