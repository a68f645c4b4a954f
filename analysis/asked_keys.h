#pragma once

#include "analysis/key_sides.h"
#include "analysis/request_meter.h"
#include "nodes/enrich/lookup/fetch_policy.h"
#include "nodes/enrich/lookup/lookup_table.h"

namespace rowflow {

/// Diagnoses against a table that cannot be listed: by what its cache store knows, and by asking for keys and
/// their respellings while the meter allows. Only the row's side can be fixed. `sides` has no rows of the
/// table, and has been matched. Adds today's counts and the causes, and gives the absent keys.
RowList askForKeys(const std::shared_ptr<const LookupTable>& lookup, const FetchPolicy& policy,
                   const KeySides& sides, const KeySetting& setting, const RequestMeter& meter,
                   const RunContext& run, Diagnosis& diagnosis);

}
