#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string_view>

namespace rowflow {

/// Whether a column's numbers count on from 3.9 to 3.10, as versions and sections do and fractions do not.
class VersionEvidence {
public:
    /// A number that is more than digits.
    void add(std::string_view cell);
    VersionEvidence& operator+=(const VersionEvidence& other);

    bool showsVersions() const;

private:
    using Minors = std::bitset<100>;

    /// By the number before the point.
    std::map<uint32_t, Minors> minors_;
    /// One is like 3.05, -3.1 or 3,1.
    bool isRuledOut_ = false;
};

}
