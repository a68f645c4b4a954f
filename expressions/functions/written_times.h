#pragma once

#include "runtime/functions/row_body.h"

/// The day, month and hour of a cell with an offset are those written in it. An instant that is no longer
/// text has those of UTC.
namespace rowflow {

/// As a parameter: any date or time.
struct WrittenTime {
    explicit WrittenTime(const Interval& cell) : micros(cell.micros), offsetMinutes(cell.days) {}

    int64_t offsetMicros() const { return int64_t{offsetMinutes} * 60 * microsPerSecond; }

    /// By its own clock.
    int64_t micros;
    int offsetMinutes;
};

template <>
struct detail::Binding<WrittenTime>
    : detail::ValueBinding<WrittenTime, Type::Instant, Interval, Conversion::AsWritten> {};

// Both take what `instantsOf` takes.
ColumnPtr timestampsAsWritten(const ColumnPtr& column, Type target, RowErrors& errors,
                              std::string_view columnName);
/// The cells for `Conversion::AsWritten`.
ColumnPtr clocksWithOffsets(const ColumnPtr& column, Type target, RowErrors& errors,
                            std::string_view columnName);

}
