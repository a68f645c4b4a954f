#include "connections/postgres/postgres_connection.h"

#include "connections/back_end_module.h"
#include "connections/sql/server_settings.h"

namespace rowflow {

ConnectionType postgresConnectionType() {
    return {"postgres", "PostgreSQL", "A database on a PostgreSQL server.",
            serverSettings("postgres", usualPostgresPort), createdByModule("postgres")};
}

}
