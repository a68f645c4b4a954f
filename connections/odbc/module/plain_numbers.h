#pragma once

#include <clocale>

namespace rowflow {

/// While it lives, this thread's C library spells numbers as in the C locale. Drivers go by that, and a
/// program with windows takes on its user's locale.
class PlainNumbers {
public:
    PlainNumbers() : before_(uselocale(plain())) {}
    PlainNumbers(const PlainNumbers&) = delete;
    PlainNumbers& operator=(const PlainNumbers&) = delete;
    ~PlainNumbers() { uselocale(before_); }

private:
    static locale_t plain() {
        static const locale_t locale = newlocale(LC_NUMERIC_MASK, "C", duplocale(LC_GLOBAL_LOCALE));
        return locale;
    }

    locale_t before_;
};

}
