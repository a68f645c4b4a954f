#include "expressions/functions/time_zone.h"

#include "runtime/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/time_fields.h"

#include <QTimeZone>
#include <re2/re2.h>

namespace rowflow {
namespace {

/// These are fixed offsets, even where the zone database has a zone with summer time by the same name.
constexpr std::pair<std::string_view, int> abbreviationHours[] = {
    {"UTC", 0},  {"GMT", 0},  {"Z", 0},    {"WET", 0},  {"BST", 1},  {"CET", 1},  {"MET", 1},
    {"CEST", 2}, {"EET", 2},  {"EEST", 3}, {"JST", 9},  {"EST", -5}, {"EDT", -4}, {"CST", -6},
    {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};

std::optional<std::chrono::minutes> fixedOffset(const std::string& name) {
    for (const auto& [abbreviation, hours] : abbreviationHours) {
        if (equalIgnoringAsciiCase(abbreviation, name))
            return std::chrono::hours(hours);
    }
    static const RE2 offset(R"((?i:UTC|GMT)?([+-])(1[0-5]|0?\d)(?::([0-5]\d))?)");
    std::string sign;
    int hours = 0;
    std::string minutes;
    if (!RE2::FullMatch(name, offset, &sign, &hours, &minutes))
        return std::nullopt;
    // PostgreSQL follows POSIX here, where plus is west of Greenwich.
    return std::chrono::minutes((hours * 60 + (minutes.empty() ? 0 : std::stoi(minutes))) *
                                (sign == "+" ? -1 : 1));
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

TimeZone::TimeZone(std::string_view name) {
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
