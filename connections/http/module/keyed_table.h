#pragma once

#include "connections/http/module/service.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// What a Lookup sees of an API: the records that its requests give for keys. Throws SettingError.
TablePtr openKeyedTable(const Service& service, const QUrl& baseUrl, const TableRequest& request);

}
