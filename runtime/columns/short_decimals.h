#pragma once

#include "runtime/columns/batch.h"

namespace rowflow {

/// Reads a column's plain numbers of up to sixteen characters, many at a time, into `values`. A NULL gives
/// zero. Gives the rows with any other text, such as 007, which may still be numbers.
RowList parseShortDecimals(const Column& text, Decimal* values);

}
