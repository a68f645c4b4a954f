#pragma once

#include "connections/sql/sql_column.h"

namespace rowflow {

struct SqlParameter {
    Type type = Type::Text;
    /// As sent_values.h describes. None for NULL.
    std::optional<std::string> text;
};

/// SQL with a `?` for each parameter.
struct Statement {
    std::string sql;
    std::vector<SqlParameter> parameters;
    /// The server must read its tables from start to end, in one process and with no index.
    bool scansInOrder = false;
};

/// One part of each key of a request.
struct KeyList {
    std::string expression;
    const SqlColumn* column;
    std::vector<std::string> keys;
};

/// For a query whose parameters are the table's schema and name.
inline Statement about(const TableName& table, std::string sql) {
    return {std::move(sql), {{Type::Text, table.schema}, {Type::Text, table.name}}};
}

}
