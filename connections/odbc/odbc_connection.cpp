#include "connections/back_end_module.h"
#include "connections/sql/server_settings.h"
#include "runtime/tables/connection.h"

namespace rowflow {

ConnectionType odbcConnectionType() {
    return {.type = "odbc",
            .title = "ODBC",
            .summary = "Any database that has an ODBC driver.",
            .settings =
                Settings{
                    {.key = "connectionString",
                     .kind = SettingKind::Secret,
                     .label = "Connection string",
                     .help = "Such as `DSN=crm`, or `Driver=…;Server=…;Database=…;UID=…;PWD=${secret:NAME}`.",
                     .required = true}} +
                sessionSettings(),
            .create = createdByModule("odbc"),
            .kind = ConnectionKind::Database};
}

}
