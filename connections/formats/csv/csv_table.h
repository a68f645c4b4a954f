#pragma once

#include "runtime/tables/format_type.h"

namespace rowflow {

/// Opening reads the start of each file, to find its layout and guess the types, and all of one that may have
/// totals. With `sampleOnly`, the end of a large file is left to the scan.
FormatType csvFormatType();

}
