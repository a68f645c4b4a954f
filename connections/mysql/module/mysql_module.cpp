#include "connections/mysql/module/mysql_session.h"
#include "connections/mysql/mysql_connection.h"
#include "connections/sql/server_connection.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const ServerAddress address(settings, "MySQL", {"mysql", "mariadb"}, usualMysqlPort);
    if (!address.options.empty())
        throw SettingError("url", fmt::format("its parameter {} is not supported. Remove it.",
                                              inQuotes(address.options.begin()->first)));
    return address.server(
        [address](Access access) { return std::make_unique<MysqlSession>(address, access); });
}

}
}

ROWFLOW_SQL_BACK_END(rowflow::serverOf)
