#pragma once

#include "runtime/run/row_store.h"

namespace rowflow {

/// What an edit did to the rows of a port, such as "312 rows changed, 4 fewer rows". Rows are compared as
/// they are spelled, in the columns that both have, and in any order.
///
/// Blocks, and uses all cores. Throws Stopped if the thread's CancellationScope is cancelled.
std::string describeChange(const std::shared_ptr<const RowStore>& before,
                           const std::shared_ptr<const RowStore>& after);

}
