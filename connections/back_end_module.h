#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// What the module of a back end exports under the name `rowflowConnect`.
using ConnectFunction = void (*)(const Json& settings, const Environment& environment,
                                 ConnectionPtr& connection);

/// Loads lib/rowflow/<module>.so, and gives a function that it exports. Throws RunError.
void (*functionOfModule(const std::string& module, const char* name))();

/// A `ConnectionType::create` that loads lib/rowflow/<module>.so on first use. A flow that does not use
/// the back end then neither waits for its client library to load nor needs it installed.
std::function<ConnectionPtr(const Json&, const Environment&)> createdByModule(std::string module);

}

/// Exports the module's `ConnectionClass`, which is made from the settings.
#define ROWFLOW_BACK_END(ConnectionClass)                                                                    \
    extern "C" [[gnu::visibility("default")]] void rowflowConnect(                                           \
        const rowflow::Json& settings, const rowflow::Environment&, rowflow::ConnectionPtr& connection) {    \
        connection = std::make_shared<ConnectionClass>(settings);                                            \
    }
