#pragma once

#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

namespace rowflow {

/// A number or time in its standard spelling, for a message.
template <class T>
[[gnu::cold, gnu::noinline]] std::string spelled(const T& value) {
    char text[maxSpelledSize];
    return {text, writeValue(text, value)};
}

}
