#include "expressions/functions/time_zone.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/time_fields.h"
#include "runtime/values/zone_abbreviations.h"

#include <QTimeZone>
#include <re2/re2.h>

namespace rowflow {
namespace {

/// An abbreviation is a fixed offset, even where the zone database has a zone with summer time by its name.
std::optional<std::chrono::minutes> fixedOffset(const std::string& name) {
    static const RE2 noOffset(R"((?i:UTC|GMT)?[+-]0{1,2}(?::?00)?)");
    const std::optional<int> minutes = RE2::FullMatch(name, noOffset) ? 0 : offsetOfZone(name, true);
    return minutes ? std::optional(std::chrono::minutes(*minutes)) : std::nullopt;
}

const std::vector<std::string>& zoneNames() {
    static const std::vector<std::string> names = [] {
        std::vector<std::string> all;
        for (const QByteArray& id : QTimeZone::availableTimeZoneIds())
            all.push_back(id.toStdString());
        return all;
    }();
    return names;
}

int64_t wholeSeconds(int64_t micros) {
    return micros / microsPerSecond - (micros % microsPerSecond < 0 ? 1 : 0);
}

}

void refuseBareOffset(std::string_view zone) {
    static const RE2 offset(R"(\s*(?i:UTC|GMT)?\s*[+-]?\d[\d:.]*\s*)");
    const std::string written(zone);
    if (RE2::FullMatch(written, offset) && !fixedOffset(written))
        throw Error(
            "The zone {} is refused, since SQL takes a plus for west of Greenwich and people for east. Write "
            "a name such as 'Europe/Berlin', or INTERVAL '2 hours' for two hours east.",
            inQuotes(zone));
}

TimeZone::TimeZone(std::string_view name) {
    refuseBareOffset(name);
    const std::string written(name);
    if (const auto offset = fixedOffset(written)) {
        zone_ = cctz::fixed_time_zone(*offset);
        return;
    }
    // cctz would also take the path of a file, and "localtime", which differs between machines.
    static const RE2 plainName(R"([A-Z][\w+-]*(?:/[\w+-]+)*)");
    if (RE2::FullMatch(written, plainName) && cctz::load_time_zone(written, &zone_))
        return;
    const std::optional<size_t> known = findName(name, zoneNames());
    if (!known || !cctz::load_time_zone(zoneNames()[*known], &zone_))
        throw Error("There is no time zone {}. {}", inQuotes(name), suggestName(name, zoneNames()));
}

Timestamp TimeZone::clockAt(Instant instant) const {
    const cctz::time_point<cctz::seconds> point{cctz::seconds(wholeSeconds(instant.micros))};
    return {instant.micros + zone_.lookup(point).offset * microsPerSecond};
}

Instant TimeZone::instantAt(Timestamp clock) const {
    const int64_t seconds = wholeSeconds(clock.micros);
    const TimeFields time(clock.micros);
    const int64_t ofDay = time.sinceMidnight / microsPerSecond;
    const auto readings = zone_.lookup(
        cctz::civil_second(time.year, time.month, time.day, ofDay / 3600, ofDay / 60 % 60, ofDay % 60));
    return {clock.micros +
            (std::max(readings.pre, readings.post).time_since_epoch().count() - seconds) * microsPerSecond};
}

}
