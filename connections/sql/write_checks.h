#pragma once

// What is the same in writing to any SQL database.

#include "runtime/run/spool.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// For each of the request's columns, its position among the table's. Throws FlowError if one is missing.
std::vector<size_t> targetPositions(const WriteRequest& request, const Schema& table);

/// The same for its `returning`, and for the `validTo` of a history. They throw SettingError.
std::vector<size_t> returnedPositions(const WriteRequest& request, const Schema& table);
size_t validToIn(const WriteRequest& request, const Schema& table);

/// Throws SettingError unless the request can do with a table that it creates.
void refuseMissingTable(const WriteRequest& request);
/// Whether a table that it creates gets a unique index on the keys.
inline bool needsUniqueKeys(const WriteRequest& request) {
    return !request.keys.empty() && request.mode != WriteMode::History;
}
/// The columns of such a table.
Schema columnsOfNewTable(const WriteRequest& request);

/// For a Settlement's `returned`.
std::unique_ptr<Spool> emptyReturned(const WriteRequest& request);

/// The cells for a column of text. A word that only stood for NULL among numbers or dates, such as NA, is
/// text again.
ColumnPtr asWrittenText(const ColumnPtr& cells);

/// As `convert`, but a string of JSON stays one in a column of JSON, unless it holds an object or an array.
ColumnPtr convertForTable(const ColumnPtr& cells, Type type, RowErrors& errors, std::string_view columnName);

/// For a column of numbers: adds an error for each text that is a code, such as 01234.
void refuseCodes(const ColumnPtr& cells, std::string_view columnName, RowErrors& errors);

/// Adds an error for each row that has a NULL key.
void refuseNullKeys(const WriteRequest& request, const Batch& rows, RowErrors& errors);

/// Adds the error for a row that the table did not take.
void addRefusal(const WriteRequest& request, const Batch& rows, size_t row, std::string_view reason,
                RowErrors& errors);

/// The error for an upsert whose table has no unique index on the keys. The last three are quoted for SQL.
SettingError noUniqueIndex(const WriteRequest& request, std::string_view index, std::string_view table,
                           std::string_view keys);

}
