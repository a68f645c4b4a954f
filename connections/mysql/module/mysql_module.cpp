#include "connections/mysql/module/mysql_session.h"
#include "connections/mysql/mysql_connection.h"
#include "connections/sql/server_connection.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const ServerAddress address(settings, "MySQL", {"mysql", "mariadb"}, usualMysqlPort);
    address.refuseOptionsBut({});
    if (address.host.find(',') != std::string::npos && !address.isSocket())
        throw SettingError("host", "MySQL takes only one host. Name the one to use.");
    return address.server(
        [address](Access access) { return std::make_unique<MysqlSession>(address, access); });
}

}
}

ROWFLOW_SQL_BACK_END(rowflow::serverOf)
