#pragma once

#include "runtime/values/decimal.h"

#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// A pattern for numbers in PostgreSQL's notation, such as "FM999,990.00".
class NumberPattern {
public:
    /// Throws Error.
    explicit NumberPattern(std::string_view pattern);

    /// Appends the number; with # for its digits if the pattern has too few.
    void write(std::string& out, const Decimal& number) const;

private:
    enum class Sign : uint8_t { Floating, Leading, Trailing, MinusInPlace, Brackets };

    struct Part {
        /// One of 9 0 . , or M for MI; or 0 for a literal.
        char role;
        char literal = 0;
    };

    void addPart(std::string_view& pattern);
    void writeLeadingSign(std::string& out, bool negative) const;
    /// One character for each digit of the pattern, with a space for a leading zero that is not shown.
    std::string digitsOf(const Decimal& rounded, bool fits) const;

    std::vector<Part> parts_;
    Sign sign_ = Sign::Floating;
    bool unpadded_ = false;
    bool hasPoint_ = false;
    int wholeDigits_ = 0;
    int places_ = 0;
    /// How many digits before and after the point are shown even as zeros.
    int forcedWhole_ = 0;
    int forcedPlaces_ = 0;
};

}
