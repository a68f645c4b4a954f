#include "connections/odbc/module/odbc_session.h"
#include "connections/sql/server_connection.h"

namespace rowflow {
namespace {

Server serverOf(const Json& settings) {
    const OdbcAddress address(settings);
    const std::string title = "ODBC source " + address.shownPlace();
    return {title, "odbc://" + address.place(), address.connectionString(), [address, title](Access access) {
                return std::make_unique<OdbcSession>(address, title, access);
            }};
}

}
}

ROWFLOW_SQL_BACK_END(rowflow::serverOf)
