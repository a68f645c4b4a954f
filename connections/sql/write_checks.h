#pragma once

// What is the same in writing to any SQL database.

#include "runtime/tables/connection.h"

namespace rowflow {

/// For each of the request's columns, its position among the table's. Throws FlowError if one is missing.
std::vector<size_t> targetPositions(const WriteRequest& request, const Schema& table);

/// The cells for a column of text. A word that only stood for NULL among numbers or dates, such as NA, is
/// text again.
ColumnPtr asWrittenText(const ColumnPtr& cells);

/// As `convert`, but a string of JSON stays one in a column of JSON, unless it holds an object or an array.
ColumnPtr convertForTable(const ColumnPtr& cells, Type type, RowErrors& errors, std::string_view columnName);

/// For a column of numbers: adds an error for each text that is a code, such as 01234.
void refuseCodes(const ColumnPtr& cells, std::string_view columnName, RowErrors& errors);

/// Adds an error for each row of an upsert that has a NULL key.
void refuseNullKeys(const WriteRequest& request, const Batch& rows, RowErrors& errors);

/// Adds the error for a row that the table did not take.
void addRefusal(const WriteRequest& request, const Batch& rows, size_t row, std::string_view reason,
                RowErrors& errors);

/// The error for an upsert whose table has no unique index on the keys. The last three are quoted for SQL.
SettingError noUniqueIndex(const WriteRequest& request, std::string_view index, std::string_view table,
                           std::string_view keys);

}
