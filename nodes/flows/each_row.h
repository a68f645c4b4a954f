#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a Flow node with `forEach`, whose type has the ports of its flow.
BoundNode bindEachRow(BindContext& node);

}
