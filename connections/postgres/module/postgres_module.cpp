#include "connections/back_end_module.h"
#include "connections/postgres/module/postgres_session.h"
#include "connections/postgres/postgres_connection.h"
#include "connections/sql/server_connection.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const ServerAddress address(settings, "PostgreSQL", {"postgres", "postgresql"}, usualPostgresPort);
    return address.server([address](Access access) { return std::make_unique<PostgresSession>(address, access); });
}

struct PostgresConnection : ServerConnection {
    explicit PostgresConnection(const Json& settings) : ServerConnection(serverOf(settings), settings) {}
};

}
}

ROWFLOW_BACK_END(rowflow::PostgresConnection)
