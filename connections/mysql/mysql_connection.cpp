#include "connections/mysql/mysql_connection.h"

#include "connections/back_end_module.h"
#include "connections/sql/server_settings.h"

namespace rowflow {

ConnectionType mysqlConnectionType() {
    return {.type = "mysql",
            .title = "MySQL or MariaDB",
            .summary = "A database on a MySQL or MariaDB server.",
            .settings = serverSettings("mysql", usualMysqlPort),
            .create = createdByModule("mysql"),
            .kind = ConnectionKind::Database};
}

}
