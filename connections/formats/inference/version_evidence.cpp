#include "connections/formats/inference/version_evidence.h"

#include <charconv>

namespace rowflow {

void VersionEvidence::add(std::string_view cell) {
    if (isRuledOut_)
        return;
    const auto readsAs = [](std::string_view digits, uint32_t& number) {
        const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number);
        return failure == std::errc() && end == digits.end() && (digits[0] != '0' || digits.size() == 1);
    };
    const size_t point = cell.find('.');
    uint32_t major = 0;
    uint32_t minor = 0;
    isRuledOut_ = point == std::string_view::npos || !readsAs(cell.substr(0, point), major) ||
                  !readsAs(cell.substr(point + 1), minor) || minor >= Minors().size();
    if (!isRuledOut_)
        minors_[major].set(minor);
}

VersionEvidence& VersionEvidence::operator+=(const VersionEvidence& other) {
    isRuledOut_ = isRuledOut_ || other.isRuledOut_;
    for (const auto& [major, minors] : other.minors_)
        minors_[major] |= minors;
    return *this;
}

bool VersionEvidence::showsVersions() const {
    constexpr size_t ten = 10;
    constexpr Minors oneToNine(0b11'1111'1110);
    bool countsOn = false;
    Minors all;
    for (const auto& [major, minors] : minors_) {
        // Whoever pads a fraction to 3.10 does not write 3.8 beside it.
        countsOn =
            countsOn || (minors[ten] && (minors[ten - 1] || (minors[ten + 1] && (minors & oneToNine).any())));
        all |= minors;
    }
    // Cents are spread up to 99, where a count leaves few gaps.
    return !isRuledOut_ && countsOn && (all >> (ten + 3 * (all >> ten).count())).none();
}

}
