#pragma once

#include "runtime/values/spelling.h"

#include <optional>
#include <string_view>

namespace rowflow {

/// A number taken apart from what stands around it, as in ($1,200.50), 950,00- or 12 %.
struct Amount {
    /// From its first digit to its last. They need not be a number.
    std::string_view digits;
    /// Whatever else is there, which need not be a currency.
    std::string_view unit;
    bool isNegative = false;
    /// By brackets or a trailing minus.
    bool isEnclosed = false;
    bool hasPlus = false;
    bool unitIsFirst = false;
};

std::optional<Amount> splitAmount(std::string_view text);

/// Whether its unit is a currency's sign or code, or the percent sign.
bool hasAmountUnit(const Amount& amount);

/// Whether those who write its currency, and write it there, have a decimal point: $1,200 is no fraction.
bool impliesDecimalPoint(const Amount& amount);

/// Whether the amount has a value in a column with these `Spelling::units`.
bool fitsUnits(const Amount& amount, std::string_view units);

/// Adds those of `more` that `units` lacks. € and EUR are one.
void addUnits(std::string& units, std::string_view more);

inline bool areSeveralUnits(std::string_view units) {
    return units.find(' ') != std::string_view::npos;
}

/// Such as "$ and €".
std::string describeUnits(std::string_view units);

/// Reads every amount with this decimal mark, whatever its currency.
inline Spelling anyAmount(char decimalMark) {
    return {.decimalMark = decimalMark, .grouped = true, .units = anyUnit};
}

}
