#include "connections/odbc/module/odbc_product.h"

#include "connections/mysql/mysql_dialect.h"
#include "connections/postgres/postgres_dialect.h"
#include "runtime/text/ascii.h"

namespace rowflow {

OdbcProduct OdbcProduct::named(std::string_view dbmsName) {
    if (dbmsName == "PostgreSQL") {
        return {.dialect = [](std::string_view) { return postgresDialect(); },
                .transactionSetUp = postgresSetUp,
                // Otherwise a replace that has waited for another would not see that one's rows.
                .beginSql = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
                .readsAsText = [](Type type) { return type != Type::Bytes; },
                .hasNamelessIntervals = true,
                .hasSignedIntegers = true,
                .holdsNul = false,
                .countsChangedRows = true};
    }
    if (dbmsName == "MariaDB" || dbmsName == "MySQL") {
        return {.dialect = mysqlDialect,
                .sessionSetUp = mysqlSetUp,
                .kindOf = mysqlKindOf,
                .readsAsText = isTime,
                .padsFraction = isOpenMysqlDecimal,
                .timestampIsInstant = true,
                .clockType = Type::Interval,
                .countsChangedRows = true};
    }
    const std::string lower = lowerAscii(dbmsName);
    if (lower.find("sql server") != std::string::npos) {
        return {.name = Name::SqlServer,
                .schemaQueries = {"SELECT SCHEMA_NAME()"},
                .lockSql = "SELECT TOP 1 1 FROM {} WITH (TABLOCKX, HOLDLOCK)",
                .narrowingSql =
                    "SELECT CAST(CAST(CAST(? AS nvarchar(4000)){} AS varchar(8000)) AS nvarchar(4000))",
                .declarations = {{Type::Text, "nvarchar(max)"},
                                 {Type::Json, "nvarchar(max)"},
                                 {Type::Timestamp, "datetime2(6)"},
                                 {Type::Bytes, "varbinary(max)"}},
                // The default collation would make one key of "a" and "A".
                .keyTextDeclaration = "nvarchar(255) COLLATE Latin1_General_100_BIN2"};
    }
    if (lower.starts_with("oracle")) {
        return {.name = Name::Oracle,
                .schemaQueries = {"SELECT SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA') FROM DUAL"},
                .fromNoTable = " FROM DUAL",
                .setUp = "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'",
                .lockSql = "LOCK TABLE {} IN EXCLUSIVE MODE",
                .narrowingSql = "SELECT CAST(?{} AS VARCHAR2(4000)) FROM DUAL",
                // A table can have only one LONG, which the driver offers for text and bytes.
                .declarations = {{Type::Text, "VARCHAR2(4000)"},
                                 {Type::Bool, "NUMBER(1)"},
                                 {Type::Int, "NUMBER(19)"},
                                 {Type::Decimal, "NUMBER"},
                                 {Type::Float, "BINARY_DOUBLE"},
                                 {Type::Date, "DATE"},
                                 {Type::Timestamp, "TIMESTAMP(6)"},
                                 {Type::Json, "CLOB"},
                                 {Type::Bytes, "BLOB"}},
                .keyTextDeclaration = "VARCHAR2(255 CHAR)"};
    }
    if (lower.starts_with("db2")) {
        return {.name = Name::Db2,
                .schemaQueries = {"SELECT RTRIM(CURRENT SCHEMA) FROM SYSIBM.SYSDUMMY1"},
                .fromNoTable = " FROM SYSIBM.SYSDUMMY1",
                .lockSql = "LOCK TABLE {} IN EXCLUSIVE MODE",
                .declarations = {{Type::Text, "VARCHAR(4000)"},
                                 {Type::Bool, "SMALLINT"},
                                 {Type::Decimal, "DECIMAL(31,10)"},
                                 {Type::Json, "CLOB"},
                                 {Type::Bytes, "BLOB"}},
                .keyTextDeclaration = "VARCHAR(255)"};
    }
    return {};
}

}
