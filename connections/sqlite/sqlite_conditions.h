#pragma once

#include "connections/sqlite/sqlite_catalogue.h"
#include "runtime/columns/schema.h"
#include "runtime/tables/predicate.h"

#include <variant>

namespace rowflow {

/// A value as SQLite may have stored it; a std::string is a blob.
using Stored = std::variant<int64_t, double, std::string_view, std::string>;

/// Every stored value that equals `key`: by value if `numeric`, or else as text.
void addStoredForms(std::string_view key, bool numeric, std::vector<Stored>& forms);
void bindStored(SqliteStatement& statement, size_t parameter, const Stored& value);

/// Its texts are views into the predicate that it was made from.
struct SqliteCondition {
    std::string sql;
    std::vector<Stored> parameters;

    void bind(SqliteStatement& statement, size_t first) const;
};

/// Holds for at least the rows of `test`, on a column that is read as `field`. `stored` is null for a view or
/// a query, whose values may never have been through an affinity.
SqliteCondition sqliteTest(const Predicate& test, const Field& field, const StoredColumn* stored);

}
