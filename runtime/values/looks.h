#pragma once

#include "runtime/values/decimal.h"
#include "runtime/values/spelling.h"

#include <string_view>

/// The order of text that nobody declared as text: by value where it is a number or a time.
namespace rowflow {

struct Look {
    /// In the order in which they sort.
    enum Kind : uint8_t {
        Number,
        Time,
        Clock,
        Text,
        /// It resembles a value, but has none that can be read: 5 kg, 01/02/2026, 14 März 2026.
        Doubtful
    };

    Kind kind = Text;
    /// Microseconds for a time or a clock.
    Decimal value{};
};

Look lookOf(std::string_view text, const Spelling& spelling);

/// -1, 0 or 1: by kind, and then by value or as text.
int compareByLooks(std::string_view a, std::string_view b, const Spelling& spelling);

/// Whether a text that is no number or time resembles one.
bool resemblesValue(std::string_view text);

/// Whether the text is a duration to anybody, which 90 and 5m are not.
bool isPlainlyDuration(std::string_view text);

/// Whether the text is like 1,2,3.
bool isListOfNumbers(std::string_view text);

/// A sentence about a Doubtful text, with what to do.
std::string whyDoubtful(std::string_view text);

}
