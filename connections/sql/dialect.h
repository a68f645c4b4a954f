#pragma once

#include "runtime/values/type.h"

#include <array>

namespace rowflow {

/// How the SQL of one family of servers differs, as data. The defaults are the standard's.
struct Dialect {
    enum class Family : uint8_t { Other, Postgres, Mysql };

    Family family = Family::Other;
    std::string nameQuote = "\"";
    /// The most parameters that one statement should have.
    size_t mostParameters = 1000;
    /// For a new table's columns, by Type. Empty where the server has no such type.
    std::array<std::string, 12> declarations;
    /// For text and bytes in a unique key.
    std::string keyTextDeclaration;
    std::string keyBytesDeclaration;
    std::string tableOptions;
    /// What follows a SELECT list that needs no table, such as " FROM DUAL".
    std::string fromNoTable;
    /// Whether a rollback undoes CREATE TABLE.
    bool undoesCreate = false;
    /// Whether a column can hold a text that is no value of its type to Rowflow, such as a zero date.
    bool (*holdsOddValue)(Type type, std::string_view text) = [](Type, std::string_view) { return false; };

    std::string quoted(std::string_view name) const;
};

Dialect postgresDialect();
/// `serverVersion` tells MariaDB from MySQL.
Dialect mysqlDialect(std::string_view serverVersion);

/// Whether a MySQL DECIMAL is that of a new table. Others seldom declare it, so it can be read without the
/// zeros that its scale adds.
constexpr bool isOpenMysqlDecimal(size_t precision, size_t scale) {
    return precision == 64 && scale == 30;
}

/// PostgreSQL keeps a numeric's scale, which may be negative, in 11 bits.
constexpr int signedScale(int packed) {
    return ((packed & 0x7FF) ^ 0x400) - 0x400;
}

enum class Access : uint8_t { Read, Write };

/// Makes PostgreSQL spell values as Rowflow reads them, until the end of the transaction.
/// The time zone stays the server's, for the sake of views, defaults and triggers. `scansInOrder` is as in
/// Statement.
std::string postgresSetUp(Access access, bool scansInOrder = false);
/// The same for a MySQL session, which also then refuses the values that it would alter.
std::vector<std::string> mysqlSetUp(Access access);

}
