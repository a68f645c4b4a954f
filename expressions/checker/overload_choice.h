#pragma once

#include "expressions/terms/term.h"

namespace rowflow {

/// A call of the overload that needs the least conversion. Throws Error if none fits.
TermPtr callFunction(const Function& function, const Terms& arguments);

}
