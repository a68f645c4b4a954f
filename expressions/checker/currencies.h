#pragma once

#include "expressions/syntax/syntax.h"

namespace rowflow {

/// Throws Error if an operator adds, subtracts or compares columns in two currencies. A product may be a
/// conversion by a rate, so it has none.
void refuseTwoCurrencies(const Syntax& operation, const Schema& columns);

}
