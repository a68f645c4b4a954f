#pragma once

#include "runtime/plan/lookup_type.h"

namespace rowflow {

/// Where the API of a lookup server starts, in Apache Druid's spelling.
inline constexpr std::string_view configPath = "/druid/coordinator/v1/lookups/config";
inline constexpr std::string_view statusPath = "/druid/coordinator/v1/lookups/status";
inline constexpr std::string_view introspectPath = "/druid/v1/lookups/introspect";
inline constexpr const char* defaultTier = "__default";

/// A flow's "lookupServer": the lookups of one tier, with a snapshot for when the server is down.
LookupServerType lookupServerType();

/// Since 1970, as snapshots and the server's state hold times.
int64_t millisecondsNow();

}
