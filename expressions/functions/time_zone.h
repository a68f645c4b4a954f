#pragma once

#include "runtime/values/calendar.h"

#include <cctz/time_zone.h>

#include <string_view>

namespace rowflow {

/// Throws Error for a zone such as '+02:00' or 'UTC-5'.
void refuseBareOffset(std::string_view zone);

class TimeZone {
public:
    /// A name such as Europe/Berlin, or a common abbreviation. Throws Error.
    explicit TimeZone(std::string_view name);

    Timestamp clockAt(Instant instant) const;

    /// A time that the clock skips or shows twice is taken as the later of its two readings.
    Instant instantAt(Timestamp clock) const;

private:
    cctz::time_zone zone_;
};

}
