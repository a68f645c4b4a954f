#pragma once

#include "expressions/syntax/lexer.h"

namespace rowflow {

/// The strings that stand as the name in a call of LOOKUP. The expression may be half typed.
std::vector<Token> lookupNamesIn(std::string_view expression);

/// The text as an expression spells a string.
std::string quoteString(std::string_view text);

}
