#pragma once

namespace rowflow {

/// Leaves a node's `bind` for a reason that is no problem, and that its PlannedNode has by then.
struct BindingPause {};

}
