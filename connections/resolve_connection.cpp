#include "connections/resolve_connection.h"

#include "connections/formats/csv/csv_table.h"
#include "connections/formats/excel/excel_file.h"
#include "connections/formats/file_connection.h"
#include "connections/formats/json/json_table.h"

namespace rowflow {

const ResolvedConnection& resolveConnection(BindContext& node, const std::string& configKey) {
    return inSetting(configKey, [&]() -> const ResolvedConnection& {
        return node.connections.resolve(node[configKey].text());
    });
}

// Each type's file defines its function.
ConnectionType sqliteConnectionType();
ConnectionType postgresConnectionType();
ConnectionType mysqlConnectionType();
ConnectionType odbcConnectionType();
ConnectionType httpConnectionType();
ConnectionType salesforceConnectionType();
ConnectionType kafkaConnectionType();
ConnectionType lookupsConnectionType();

void registerBuiltinConnections(Registry& registry) {
    for (const auto format : {csvFormatType, jsonFormatType, excelFormatType})
        registry.add(format());
    // This is also the order in the editor.
    registry.add(sqliteConnectionType());
    registry.add(fileConnectionType(registry.formatTypes()));
    for (const auto connection :
         {postgresConnectionType, mysqlConnectionType, odbcConnectionType, httpConnectionType,
          salesforceConnectionType, kafkaConnectionType, lookupsConnectionType})
        registry.add(connection());
}

}
