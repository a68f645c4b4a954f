#pragma once

#include "nodes/enrich/cache/cache_file.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// `put` and `delete`.
BoundNode bindCacheChange(BindContext& node, const StoreName& store);
BoundNode bindCacheGet(BindContext& node, const StoreName& store);

}
