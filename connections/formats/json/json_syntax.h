#pragma once

#include "runtime/text/ascii.h"
#include "runtime/values/json_scan.h"

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>

namespace rowflow {

/// Bits, so that a set of kinds fits in a byte.
enum JsonKind : uint8_t {
    JsonNull = 1,
    JsonBool = 2,
    JsonString = 4,
    /// Numbers go by the narrowest type that holds them exactly.
    JsonInt = 8,
    JsonDecimal = 16,
    JsonFloat = 32,
    JsonNested = 64,
};

/// A valid value, as it stands in the text.
struct JsonToken {
    std::string_view text;
    JsonKind kind;
    /// It has escapes, or space between its parts.
    bool needsRewriting;
};

/// Thrown where text stops being JSON.
struct JsonFault {
    const char* at;
    std::string problem;

    /// The problem, and the start of what stands between `at` and `end`.
    std::string describe(const char* end) const;
    /// Whether more text after `end` might have mended it.
    bool mayBeCutShort(const char* end) const;
};

/// JSON's grammar, over a text that ends between two values or else in a zero byte. Each method takes
/// the start of something and gives its end, or throws JsonFault. UTF-8 is the caller's to check.
class JsonSyntax {
public:
    /// For one value. It leaves room below `Json::maxDepth`, so that every cell can be parsed again.
    static constexpr int mostDepth = 500;

    /// Goes byte by byte.
    JsonSyntax() = default;
    /// With `oneLine`, a line feed is not space. `vectorised` indexes the text's strings first.
    JsonSyntax(std::string_view text, bool oneLine, bool vectorised);

    const char* space(const char* at) const {
        while (static_cast<unsigned char>(*at) <= ' ' && (spaces_ >> *at & 1) != 0)
            ++at;
        return at;
    }

    [[gnu::always_inline]] const char* value(const char* at, JsonToken& token, int depth = 0) const {
        token.needsRewriting = false;
        const char* end = *at == '"'                   ? string(at, token)
                          : isDigit(*at) || *at == '-' ? number(at, token)
                                                       : other(at, token, depth);
        token.text = {at, static_cast<size_t>(end - at)};
        return end;
    }

    /// A key, its colon and the space after it.
    [[gnu::always_inline]] const char* key(const char* at, JsonToken& token) const {
        if (*at != '"')
            expected(at, "a key in double quotes");
        at = space(value(at, token));
        if (*at != ':')
            expected(at, "a colon");
        return space(at + 1);
    }

    [[noreturn]] static void expected(const char* at, std::string_view what);
    [[noreturn]] static void failOnDepth(const char* at);

private:
    [[gnu::always_inline]] const char* string(const char* at, JsonToken& token) const {
        token.kind = JsonString;
        for (at = nextStop(at + 1); *at != '"'; at = nextStop(escape(at)))
            token.needsRewriting = true;
        return at + 1;
    }

    [[gnu::always_inline]] const char* nextStop(const char* at) const {
        if (!stops_) {
            while (*at != '"' && *at != '\\' && static_cast<unsigned char>(*at) >= ' ')
                ++at;
            return at;
        }
        static_assert(std::endian::native == std::endian::little);
        for (;; at += 56) {
            const size_t offset = at - begin_;
            uint64_t bits = 0;
            std::memcpy(&bits, reinterpret_cast<const char*>(stops_.get()) + offset / 8, sizeof bits);
            if (bits >>= offset % 8; bits != 0) [[likely]]
                return at + std::countr_zero(bits);
        }
    }

    [[gnu::always_inline]] static const char* digits(const char* at) {
        if (!isDigit(*at))
            expected(at, "a digit");
        while (isDigit(*++at)) {
        }
        return at;
    }

    [[gnu::always_inline]] static const char* number(const char* start, JsonToken& token) {
        const char* at = start + (*start == '-' ? 1 : 0);
        at = *at == '0' ? at + 1 : digits(at);
        token.kind = *at == '.' ? JsonDecimal : JsonInt;
        if (*at == '.')
            at = digits(at + 1);
        return at - start > 18 || *at == 'e' || *at == 'E' ? longNumber(start, at, token) : at;
    }

    static const char* longNumber(const char* start, const char* exponent, JsonToken& token);
    static const char* escape(const char* at);
    const char* other(const char* at, JsonToken& token, int depth) const;
    const char* container(const char* at, JsonToken& token, int depth) const;

    static constexpr uint64_t lineSpaces = 1ULL << ' ' | 1ULL << '\t' | 1ULL << '\r';

    uint64_t spaces_ = lineSpaces | 1ULL << '\n';
    const char* begin_ = nullptr;
    std::unique_ptr<uint64_t[]> stops_;
};

/// Writes a valid value without spaces or needless escapes, in at most its own size, and gives the end.
char* writeCompactJson(char* out, std::string_view value);

}
