#include "connections/postgres/module/postgres_session.h"
#include "connections/postgres/postgres_connection.h"
#include "connections/sql/server_connection.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const ServerAddress address(settings, "PostgreSQL", {"postgres", "postgresql"}, usualPostgresPort);
    return address.server(
        [address](Access access) { return std::make_unique<PostgresSession>(address, access); });
}

}
}

ROWFLOW_SQL_BACK_END(rowflow::serverOf)
