#include "connections/resolve_connection.h"
#include "nodes/read/table_source.h"
#include "nodes/table_settings.h"

namespace rowflow {

NodeType readSqlNode() {
    return {.type = "readSql",
            .title = "Read SQL",
            .category = "Read",
            .summary = "Reads a table or a query. The rows have a fixed order only with `ORDER BY`.",
            .role = Role::Source,
            .outputs = {{"out", "The rows of the table or query."}},
            .settings = Settings{connectionSetting("connectionId", "The database to read.")} +
                        tableSettings("connectionId", "The table or view to read.", false) + querySettings(),
            .bind = [](BindContext& node) {
                const Connection& connection = *resolveConnection(node, "connectionId").connection;
                if (!connection.hasCatalogue())
                    throw SettingError("connectionId",
                                       "that connection has no tables. Read an API with a readHttp node.");
                node.reads(connection.resource());
                return bindTableSource(node, openTable(connection, tableRequestOf(node.settings())));
            }};
}

}
