#pragma once

#include "connections/salesforce/module/soql.h"
#include "runtime/columns/batch.h"

namespace rowflow {

/// Queries within Salesforce's limits that together find every record with one of the keys. Each is `start`
/// followed by a condition. A key that its field cannot hold is left out, since it would fail the others.
std::vector<std::string> keyQueries(const std::string& start, const std::vector<SoqlColumn>& fields,
                                    const Batch& keys);

}
