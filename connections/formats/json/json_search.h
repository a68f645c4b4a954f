#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

/// Searches through JSON text that do not parse it. The text is followed by 65 readable bytes.
namespace rowflow {

/// Where a block of whole records ends.
struct JsonCut {
    size_t size = 0;
    /// No fewer than the objects in the block.
    size_t records = 0;
    /// At `size` stands a bracket that the text did not open.
    bool closes = false;
};

struct JsonBlockSize {
    size_t bytes;
    size_t records;
};

/// Cuts values that follow each other, after a closing bracket or before a comma. The size is 0 if
/// there is no such place. `vectorised` off goes byte by byte.
JsonCut cutJsonValues(std::string_view text, JsonBlockSize wanted, bool vectorised);

size_t countLineFeeds(std::string_view text);

/// A bit for each byte, and for the one after the text: whether it is a quote, backslash or control.
std::unique_ptr<uint64_t[]> findStringStops(std::string_view text);

}
