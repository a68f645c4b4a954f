#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// Outside the module, since the ODBC back end speaks it too. `serverVersion` tells MariaDB from MySQL.
Dialect mysqlDialect(std::string_view serverVersion);

// Its parts.
CatalogueRules mysqlCatalogue();
WriteRules mysqlWriting();
void storeExactlyOnMysql(Session& session, const Destination& destination, const Batch& cells,
                         std::span<const uint32_t> rows, const std::function<void()>& store);

/// Makes a session spell values as Rowflow reads them, and refuse those that it would alter.
std::vector<std::string> mysqlSetUp(Access access);

/// MySQL gives many failures the same SQLSTATE, and tells them apart by a code.
SqlError::Kind mysqlKindOf(int code, std::string_view state);
/// Whether a warning with this code says that a value was changed.
bool isMysqlAlteration(int warning);

/// Whether a DECIMAL is that of a new table. Others seldom declare it, so it can be read without the
/// zeros that its scale adds.
constexpr bool isOpenMysqlDecimal(size_t precision, size_t scale) {
    return precision == 64 && scale == 30;
}

}
