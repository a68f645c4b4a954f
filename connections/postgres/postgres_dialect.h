#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// Outside the module, since the ODBC back end speaks it too.
Dialect postgresDialect();

// Its parts.
CatalogueRules postgresCatalogue();
WriteRules postgresWriting();
void addPostgresLimits(Session& session, const TableName& table, std::vector<SqlColumn>& columns);
void storeExactlyOnPostgres(Session& session, const Destination& destination, const Batch& cells,
                            std::span<const uint32_t> rows, const std::function<void()>& store);

/// The tables as `c`, with their schemas.
inline constexpr std::string_view postgresTable =
    "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace";

/// Makes PostgreSQL spell values as Rowflow reads them, until the end of the transaction.
/// The time zone stays the server's, for the sake of views, defaults and triggers. `scansInOrder` is as in
/// Statement.
std::string postgresSetUp(Access access, bool scansInOrder = false);

/// PostgreSQL keeps a numeric's scale, which may be negative, in 11 bits.
constexpr int signedScale(int packed) {
    return ((packed & 0x7FF) ^ 0x400) - 0x400;
}

}
