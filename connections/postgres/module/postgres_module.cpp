#include "connections/postgres/module/postgres_session.h"
#include "connections/postgres/postgres_connection.h"
#include "connections/sql/server_connection.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const ServerAddress address(settings, "PostgreSQL", {"postgres", "postgresql"}, usualPostgresPort);
    const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> known(PQconndefaults(),
                                                                               PQconninfoFree);
    std::vector<std::string_view> names;
    for (const PQconninfoOption* option = known.get(); option && option->keyword; ++option)
        names.emplace_back(option->keyword);
    address.refuseOptionsBut(names);
    return address.server(
        [address](Access access) { return std::make_unique<PostgresSession>(address, access); });
}

}
}

ROWFLOW_SQL_BACK_END(rowflow::serverOf)
