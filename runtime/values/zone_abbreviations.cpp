#include "runtime/values/zone_abbreviations.h"

#include "runtime/text/ascii.h"

#include <span>

namespace rowflow {
namespace {

struct Zone {
    std::string_view name;
    int minutes;
};

constexpr Zone americanZones[] = {{"EST", -300},  {"EDT", -240}, {"CDT", -300}, {"MST", -420},
                                  {"MDT", -360},  {"PST", -480}, {"PDT", -420}, {"AKST", -540},
                                  {"AKDT", -480}, {"HST", -600}};
constexpr Zone otherZones[] = {
    {"Z", 0},      {"UTC", 0},    {"GMT", 0},    {"UT", 0},     {"WET", 0},    {"WEST", 60},  {"BST", 60},
    {"CET", 60},   {"MET", 60},   {"MEZ", 60},   {"CEST", 120}, {"MESZ", 120}, {"EET", 120},  {"EEST", 180},
    {"SAST", 120}, {"MSK", 180},  {"SGT", 480},  {"HKT", 480},  {"AWST", 480}, {"JST", 540},  {"KST", 540},
    {"ACST", 570}, {"ACDT", 630}, {"AEST", 600}, {"AEDT", 660}, {"NZST", 720}, {"NZDT", 780}, {"BRT", -180}};

std::optional<int> offsetAmong(std::span<const Zone> zones, std::string_view name) {
    for (const Zone& zone : zones) {
        if (equalIgnoringAsciiCase(zone.name, name))
            return zone.minutes;
    }
    return std::nullopt;
}

}

std::optional<int> offsetOfZone(std::string_view abbreviation, bool isAmerican) {
    if (isAmerican && equalIgnoringAsciiCase(abbreviation, "CST"))
        return -360;
    const std::optional<int> offset = offsetAmong(otherZones, abbreviation);
    return offset ? offset : offsetAmong(americanZones, abbreviation);
}

bool isAmericanZone(std::string_view abbreviation) {
    return offsetAmong(americanZones, abbreviation).has_value();
}

}
