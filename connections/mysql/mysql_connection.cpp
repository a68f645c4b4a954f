#include "connections/mysql/mysql_connection.h"

#include "connections/back_end_module.h"
#include "connections/sql/server_settings.h"

namespace rowflow {

ConnectionType mysqlConnectionType() {
    return {"mysql", "MySQL or MariaDB", "A database on a MySQL or MariaDB server.",
            serverSettings("mysql", usualMysqlPort), createdByModule("mysql")};
}

}
