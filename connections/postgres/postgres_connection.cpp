#include "connections/postgres/postgres_connection.h"

#include "connections/back_end_module.h"
#include "connections/sql/server_settings.h"

namespace rowflow {

ConnectionType postgresConnectionType() {
    return {.type = "postgres",
            .title = "PostgreSQL",
            .summary = "A database on a PostgreSQL server.",
            .settings = serverSettings("postgres", usualPostgresPort),
            .create = createdByModule("postgres"),
            .kind = ConnectionKind::Database};
}

}
