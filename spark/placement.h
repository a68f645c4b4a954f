#pragma once

#include "runtime/plan/plan.h"

namespace rowflow::spark {

/// How a node's work is shared out.
enum class Placement : uint8_t {
    Driver,
    /// Each task reads some pieces of its files.
    Files,
    /// It treats each row by itself, in whichever task has the row.
    RowWise,
    /// The same for a node with several inputs, whose parts are put one after another.
    Stacked,
    /// Each task gets all the rows of some keys.
    ByKey,
    /// Each task gets a range of the order.
    ByRange,
    /// One task gets all its rows.
    OneTask,
    /// The tasks make the file's text, and the driver writes it.
    FileSink,
};

/// For each node. Adds a problem for each that should be shared out and cannot be.
std::vector<Placement> placeNodes(const Plan& plan, std::vector<Problem>& problems);

/// A stream is then refused as it binds, before it has read a row or reached a broker.
Environment refusingStreams(Environment environment);

}
