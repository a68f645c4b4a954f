#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// `stream`.
Setting streamSetting();

// Each binds a reader whose setting `stream` is on.

BoundNode bindCsvStream(BindContext& node);
BoundNode bindJsonStream(BindContext& node);

}
