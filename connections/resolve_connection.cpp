#include "connections/resolve_connection.h"

#include "connections/files/file_connection.h"
#include "connections/http/http_type.h"
#include "connections/kafka/kafka_type.h"
#include "connections/lookups/lookups_connection.h"
#include "connections/mysql/mysql_connection.h"
#include "connections/odbc/odbc_connection.h"
#include "connections/postgres/postgres_connection.h"
#include "connections/salesforce/salesforce_type.h"
#include "connections/sqlite/sqlite_connection.h"

namespace rowflow {

const ResolvedConnection& resolveConnection(BindContext& node, const std::string& configKey) {
    return inSetting(configKey, [&]() -> const ResolvedConnection& {
        return node.connections.resolve(node[configKey].text());
    });
}

void registerBuiltinConnections(Registry& registry) {
    registry.add(sqliteConnectionType());
    registry.add(fileConnectionType());
    registry.add(postgresConnectionType());
    registry.add(mysqlConnectionType());
    registry.add(odbcConnectionType());
    registry.add(httpConnectionType());
    registry.add(salesforceConnectionType());
    registry.add(kafkaConnectionType());
    registry.add(lookupsConnectionType());
}

}
