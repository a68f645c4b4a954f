#include "connections/resolve_connection.h"
#include "nodes/own_writes.h"
#include "nodes/read/incremental_source.h"
#include "nodes/read/table_source.h"
#include "nodes/table_settings.h"
#include "nodes/traits/sources.h"

namespace rowflow {
namespace {

BoundNode bindReadSql(BindContext& node) {
    const ResolvedConnection& resolved = resolveConnection(node, "connectionId");
    const Connection& connection = *resolved.connection;
    if (!connection.hasCatalogue())
        throw SettingError("connectionId",
                           "that connection has no tables. Read an API with a readHttp node.");
    Json settings = node.settings();
    settings.set("query", sqlOf(node, "query"));
    TableRequest request = tableRequestOf(settings);
    request.inStoredOrder = true;
    const TablePtr table = openTable(*connectionToRead(node, resolved, request), request);
    if (!node["incremental"].isNull())
        return bindIncrementalSource(node, resolved, table);
    return bindTableSource(node, table, request.query.empty() ? "" : "sends its query as it is written");
}

}

NodeType readSqlNode() {
    return {.type = "readSql",
            .title = "Read SQL",
            .category = "Read",
            .summary = "Reads a table or a query. The rows have a fixed order only with `ORDER BY`.",
            .role = Role::Source,
            .outputs = {{"out", "The rows of the table or query."}},
            .settings = Settings{connectionSetting("connectionId", "The database to read.")} +
                        tableSettings("connectionId", "The table or view to read.", false) + querySettings() +
                        Settings{sqlFileSetting("query"), incrementalSetting()},
            .bind = bindReadSql,
            .traits = traitsOf(BookmarkSetting{.key = "incremental", .elseGivesAll = true}),
            .keywords = {"database", "query", "table input", "postgresql", "mysql", "sqlite", "odbc",
                         "salesforce"}};
}

}
