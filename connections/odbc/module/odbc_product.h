#pragma once

#include "connections/sql/dialect.h"

namespace rowflow {

/// What ODBC does not tell about a server other than PostgreSQL and MySQL. The defaults suit an unknown one.
struct OdbcProduct {
    enum class Name : uint8_t { Unknown, SqlServer, Oracle, Db2 };

    /// By SQL_DBMS_NAME.
    static OdbcProduct named(std::string_view dbmsName);

    Name name = Name::Unknown;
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
};

}
