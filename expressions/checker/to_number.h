#pragma once

#include "expressions/terms/term.h"

namespace rowflow {

/// TO_NUMBER(text [, mark]). Throws Error.
TermPtr toNumberTerm(const Terms& arguments);

}
