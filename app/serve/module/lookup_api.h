#pragma once

#include "app/serve/module/exchange.h"
#include "app/serve/module/lookup_catalogue.h"

namespace rowflow {

/// Answers a request to Apache Druid's paths for lookups. Never throws.
ApiReply answerRequest(const ApiRequest& request, LookupCatalogue& catalogue);

}
