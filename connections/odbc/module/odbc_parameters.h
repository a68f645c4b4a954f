#pragma once

#include "connections/odbc/module/odbc_product.h"

#include <span>
#include <sqlext.h>

namespace rowflow {

/// The values of one parameter for one or more rows, as a driver reads them. Bound, it must stay in place.
class ParameterArray {
public:
    /// As sent_values.h describes. None for NULL.
    using Value = std::optional<std::string_view>;

    ParameterArray(Type type, std::span<const Value> values, const OdbcProduct& product,
                   bool driverHasBigint);

    SQLRETURN bind(SQLHSTMT statement, SQLUSMALLINT number);

private:
    template <class Number>
    void setNumbers(std::span<const Value> values);
    void setBytes(std::span<const Value> values, size_t longest);
    void setCharacters(std::span<const Value> values, size_t longest);

    SQLSMALLINT cType_ = SQL_C_CHAR;
    SQLSMALLINT sqlType_ = SQL_VARCHAR;
    size_t size_ = 1;
    size_t digits_ = 0;
    /// The room for each value.
    size_t width_ = 0;
    std::vector<char> bytes_;
    std::vector<SQLLEN> lengths_;
};

}
