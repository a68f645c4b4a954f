#pragma once

#include "connections/sqlite/sqlite_database.h"
#include "runtime/values/type.h"

namespace rowflow {

/// How SQLite itself stores and compares the values of a column.
enum class Affinity : uint8_t { None, Text, Numeric };

Affinity affinityOf(std::string_view declaration);
/// Whether SQLite stores even whole numbers as floats.
bool storesOnlyFloats(std::string_view declaration);
/// Also for one such as "STRING", which SQLite itself takes for a kind of number.
bool isMeantForText(std::string_view declaration);

/// The type that a declaration such as "VARCHAR(20)" stands for, if it says.
std::optional<Type> typeDeclaredBy(std::string_view declaration);

/// For a new table's column.
std::string_view declarationFor(Type type);

/// Tables and views, by name.
std::vector<std::string> tablesIn(SqliteDatabase& database);

/// The name of the table or view as the database spells it. Throws SettingError for a `schema` other than
/// "main".
std::optional<std::string> findTable(SqliteDatabase& database, const std::string& schema,
                                     const std::string& table);

/// The first column of each index that covers all rows, with the row id's own name if it has one.
std::vector<std::string> leadingIndexColumns(SqliteDatabase& database, const std::string& table);

/// The span of row ids where that is plausible for the file's size, since counting would read the whole
/// table.
std::optional<uint64_t> estimateRows(SqliteDatabase& database, const std::string& table);

struct StoredColumn {
    Affinity affinity = Affinity::None;
    /// It holds only values of its declared type: it is the row id, or in a STRICT table.
    bool isStrict = false;
    /// Its text is stored as UTF-8.
    bool sortsByCodePoint = false;
    bool holdsNull = true;
};

/// How a table keeps its rows.
struct StoredTable {
    /// What an ORDER BY must list to give the rows as they are stored.
    std::string order;
    /// `order` is the row id.
    bool hasRowId = false;
    std::vector<StoredColumn> columns;
};

/// None for a view or a virtual table, and where columns hide every name of the row id.
std::optional<StoredTable> describeStored(SqliteDatabase& database, const std::string& table);

}
