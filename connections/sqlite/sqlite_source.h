#pragma once

#include "connections/sqlite/sqlite_conditions.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// A table or query of SQLite, and the SQL that asks for its rows.
struct SqliteSource {
    TableRequest request;
    Schema schema;
    /// Only for a real table that is read in stored order.
    std::optional<StoredTable> stored;

    /// Such a query is sent as it is written, since inside another its ORDER BY would not be certain to hold.
    bool isPlainQuery() const;
    /// Asking a view for fewer columns could change its order.
    bool readsAllColumns() const;
    bool isComputed(size_t column) const;
    /// Where `columns` are in the result of `selectSql`.
    std::vector<size_t> positionsOf(std::vector<size_t> columns) const;

    std::string computedList() const;
    std::string nameList(const std::vector<size_t>& columns) const;
    std::string sourceSql() const;
    std::string selectFrom(const std::string& list) const;
    std::string selectList(const std::vector<size_t>& columns) const;
    std::string selectSql(const std::vector<size_t>& columns) const;
    std::string orderSql() const;
    std::string narrowedSql(const Predicate& wanted, const std::string& list, bool byRowIds) const;
    std::string andKeysSql(const std::vector<size_t>& keyColumns, size_t tuples) const;

    SqliteCondition conditionForTest(const Predicate& test) const;
    SqliteCondition conditionFor(const Predicate& predicate) const;
    /// Tuple after tuple: for each key, every combination of its parts' stored forms.
    std::vector<Stored> storedKeys(const std::vector<size_t>& keyColumns, const Batch& keys) const;
};

}
