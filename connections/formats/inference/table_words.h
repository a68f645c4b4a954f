#pragma once

// The words by which people mark the parts of a table. None of them decides alone: a company may be called
// Total.

#include <cstdint>
#include <string_view>

namespace rowflow {

enum class RowLabel : uint8_t {
    None,
    /// Such as "Grand total", "North Total", "Summe" or "合計".
    Total,
    /// Such as "Net", "Gross" or "YTD", which data has as often as a total does.
    Result,
    /// Such as "Opening balance".
    Balance,
    Average,
    /// Such as "Count".
    Count,
    /// Such as "Max".
    OtherStatistic,
};

inline bool isWeak(RowLabel label) {
    return label == RowLabel::Result || label == RowLabel::Balance;
}

/// Quick enough to ask for each row.
RowLabel labelOf(std::string_view cell);

/// For a cell with the label Total: whether it is no name, as "Total" may be and "Subtotal" or "Total:" may
/// not.
bool isPlainlyTotal(std::string_view cell);

enum class NoteSigns : uint8_t {
    None,
    /// Such as "Closing balance" or "To do: ship".
    Some,
    /// Such as "Source: …", "Exported by Ann" or "(3 rows)".
    Plain,
};

/// How far it starts like a line under a table.
NoteSigns noteSignsOf(std::string_view cell);

/// Such as "VAT 19%".
bool namesTax(std::string_view cell);

/// Such as "Net income" or "Profit".
bool namesResult(std::string_view cell);

/// Such as "Q1" or "H2 2026".
bool namesQuarterOrHalf(std::string_view cell);

/// Whether it is a line drawn with dashes or the like.
bool isRule(std::string_view cell);

/// Such as `kg`, `m/s` or `[anything]`.
bool readsAsUnit(std::string_view cell);

/// Such as `id`, `Name` or `order_date`.
bool isUsualColumnName(std::string_view cell);

size_t countWords(std::string_view cell);

}
