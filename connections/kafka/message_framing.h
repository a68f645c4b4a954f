#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rowflow {

/// What follows a schema registry's header, if the bytes have one behind which JSON may stand.
std::optional<std::string_view> afterFraming(std::string_view bytes);

/// Whether a key or a payload starts as no text does.
inline bool startsAsBinary(std::string_view bytes) {
    const size_t first = bytes.find_first_not_of("\t\r\n");
    return first != bytes.npos &&
           (static_cast<unsigned char>(bytes[first]) < ' ' || bytes.starts_with("\xC3\x01"));
}

/// What bytes that are neither text nor framed JSON are, to follow "is".
std::string_view describeBinary(std::string_view bytes);

/// A key or a payload as text, or nothing if it is binary. A framed JSON string loses its quotes.
std::optional<std::string> messageText(std::string_view bytes);

}
