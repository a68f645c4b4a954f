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
    Average,
    /// Such as "Count" or "Max".
    OtherStatistic,
};

/// Quick enough to ask for each row.
RowLabel labelOf(std::string_view cell);

/// Whether it starts like a line under a table: "Source: …", "Exported by …", "(3 rows)".
bool readsAsNote(std::string_view cell);

/// Such as `kg`, `m/s` or `[anything]`.
bool readsAsUnit(std::string_view cell);

/// Such as `id`, `Name` or `order_date`.
bool isUsualColumnName(std::string_view cell);

size_t countWords(std::string_view cell);

}
