#include "connections/resolve_connection.h"

namespace rowflow {

const ResolvedConnection& resolveConnection(BindContext& node, const std::string& configKey) {
    return inSetting(configKey, [&]() -> const ResolvedConnection& {
        return node.connections.resolve(node[configKey].text());
    });
}

// Each type's file defines a function that gives it. This list is also the order in the editor.
#define ROWFLOW_BUILTIN_CONNECTIONS(CONNECTION)                                                              \
    CONNECTION(sqliteConnectionType)                                                                         \
    CONNECTION(fileConnectionType)                                                                           \
    CONNECTION(postgresConnectionType)                                                                       \
    CONNECTION(mysqlConnectionType)                                                                          \
    CONNECTION(odbcConnectionType)                                                                           \
    CONNECTION(httpConnectionType)                                                                           \
    CONNECTION(salesforceConnectionType)                                                                     \
    CONNECTION(kafkaConnectionType)                                                                          \
    CONNECTION(lookupsConnectionType)

#define ROWFLOW_DECLARE_CONNECTION(function) ConnectionType function();
ROWFLOW_BUILTIN_CONNECTIONS(ROWFLOW_DECLARE_CONNECTION)

void registerBuiltinConnections(Registry& registry) {
#define ROWFLOW_ADD_CONNECTION(function) registry.add(function());
    ROWFLOW_BUILTIN_CONNECTIONS(ROWFLOW_ADD_CONNECTION)
}

}
