#pragma once

// Values go to a server as text in the standard spelling, except that a bool is 1 or 0, an instant has no
// Z, and bytes are themselves. An instant is in UTC, and says so to PostgreSQL; one that is written to MySQL
// is in the zone of the session.

#include "connections/sql/dialect.h"
#include "connections/sql/sql_column.h"
#include "runtime/columns/row_errors.h"

namespace rowflow {

/// For a timestamp or an instant.
std::string sentTime(int64_t micros, Type type, const Dialect& dialect);

/// A key of `Table::fetch` as it is sent. None if the column cannot hold it.
std::optional<std::string> sentKey(std::string_view key, const SqlColumn& column, const Dialect& dialect);

/// The cells as they are sent to be stored in `column`. One that would be rounded or cut is a row error.
/// `zoneOffset` is that of a MySQL session, in microseconds.
ColumnPtr sentCells(const ColumnPtr& cells, const SqlColumn& column, const Dialect& dialect,
                    RowErrors& errors, int64_t zoneOffset = 0);

/// The digits after the point.
size_t fractionSize(std::string_view number);

}
