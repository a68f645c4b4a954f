#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// What ODBC does not tell about a server and its driver. The defaults suit an unknown one.
struct OdbcProduct {
    enum class Name : uint8_t { Other, SqlServer, Oracle, Db2 };

    /// By SQL_DBMS_NAME.
    static OdbcProduct named(std::string_view dbmsName);

    Name name = Name::Other;
    /// Ways to ask for the schema in which a bare name is created.
    std::vector<std::string> schemaQueries{"SELECT CURRENT_SCHEMA", "SELECT CURRENT_SCHEMA()"};
    std::string fromNoTable;
    std::string setUp;
    /// With {} for the table.
    std::string lockSql;
    /// Gives a text back as a column that is not Unicode would hold it. {} is for a COLLATE clause.
    std::string narrowingSql;
    /// As in Dialect, where the driver's first choice is unfit.
    std::vector<std::pair<Type, std::string>> declarations;
    std::string keyTextDeclaration;

    /// By the server's name and version. Unset where Rowflow has none, and must rely on what the driver says.
    Dialect (*dialect)(std::string_view version) = nullptr;
    std::vector<std::string> (*sessionSetUp)(Access) = nullptr;
    /// A query that starts each transaction. A query of rows is then also wrapped in casts, without which the
    /// driver would alter the times and amounts that ODBC has no form for.
    std::string (*transactionSetUp)(Access, bool scansInOrder) = nullptr;
    /// Starts a transaction that writes.
    std::string beginSql;
    SqlError::Kind (*kindOf)(int code, std::string_view state) = [](int, std::string_view state) {
        return SqlError::kindOf(state);
    };
    /// A server that reads a parameter's text itself reads it exactly, and knows values that ODBC has no form
    /// for.
    bool (*readsAsText)(Type) = [](Type) { return false; };
    /// As `SqlColumn::hasPaddedFraction`.
    bool (*padsFraction)(size_t precision, size_t scale) = nullptr;
    bool timestampIsInstant = false;
    /// What its type "time" is.
    Type clockType = Type::Time;
    /// The driver has a name only for an interval with a precision.
    bool hasNamelessIntervals = false;
    /// The ODBC type of an integer gives its bits.
    bool hasSignedIntegers = false;
    bool holdsNul = true;
    bool countsChangedRows = false;
};

}
