#pragma once

#include "runtime/columns/column_type.h"

#include <optional>

namespace rowflow {

/// The 18 characters that Salesforce would give for an id of 15, or of 18 in any case. None for other text.
std::optional<std::string> fullSalesforceId(std::string_view text);

extern const Collation asSalesforceId;

}
