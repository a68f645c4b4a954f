#include "expressions/functions/encodings.h"

#include "expressions/functions/characters.h"
#include "expressions/functions/families.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"
#include "runtime/values/bytes_text.h"

#include <nettle/base16.h>
#include <nettle/base64.h>

#include <charconv>

namespace rowflow {
namespace {

struct ByteFormat {
    explicit ByteFormat(Text name) : isHex(equalIgnoringAsciiCase(name, "hex")) {
        if (!isHex && !equalIgnoringAsciiCase(name, "base64"))
            throw Error("{} is not an encoding. Choose from 'hex' and 'base64'.", inQuotes(name));
    }

    bool isHex;
};

struct Utf8Name {
    explicit Utf8Name(Text name) {
        if (!equalIgnoringAsciiCase(name, "utf8") && !equalIgnoringAsciiCase(name, "utf-8"))
            throw Error("CONVERT_FROM reads only 'UTF8', and not {}.", inQuotes(name));
    }
};

Text inBase64(Call& call, Text bytes) {
    const size_t size = BASE64_ENCODE_RAW_LENGTH(bytes.size());
    char* const out = call.startText(size);
    base64_encode_raw(out, bytes.size(), reinterpret_cast<const uint8_t*>(bytes.data()));
    return call.finishText(out + size);
}

Text fromBase64(Call& call, Text text) {
    char* const out = call.startText(text.size());
    size_t size = 0;
    base64_decode_ctx state;
    base64_decode_init(&state);
    if (!base64_decode_update(&state, &size, reinterpret_cast<uint8_t*>(out), text.size(), text.data()) ||
        !base64_decode_final(&state))
        return call.fail("{} is not Base64, which has letters, digits, + and /, and is filled with = to a "
                         "multiple of four. Correct it, or use TRY.",
                         inQuotes(text));
    return call.finishText(out + size);
}

Text fromHex(Call& call, Text text) {
    char* const out = call.startText(text.size());
    size_t size = 0;
    base16_decode_ctx state;
    base16_decode_init(&state);
    if (!base16_decode_update(&state, &size, reinterpret_cast<uint8_t*>(out), text.size(), text.data()) ||
        !base16_decode_final(&state))
        return call.fail("{} is not pairs of hexadecimal digits. Correct it, or use TRY.", inQuotes(text));
    return call.finishText(out + size);
}

/// `bytes` are a cell, or were written as one.
bool isValidText(Text bytes) {
    return (isAsciiCell(bytes) || !firstInvalidUtf8(bytes)) && bytes.find('\0') == Text::npos;
}

Text urlEncoded(Call& call, Text text) {
    static constexpr auto isKept = [] {
        std::array<bool, 256> all{};
        for (size_t byte = 0; byte < all.size(); ++byte) {
            const auto c = static_cast<char>(byte);
            all[byte] = isAsciiLetter(c) || isDigit(c) || c == '-' || c == '.' || c == '_' || c == '~';
        }
        return all;
    }();
    char* out = call.startText(text.size() * 3);
    for (const char c : text) {
        const auto byte = static_cast<uint8_t>(c);
        if (isKept[byte]) {
            *out++ = c;
            continue;
        }
        *out++ = '%';
        *out++ = "0123456789ABCDEF"[byte >> 4];
        *out++ = "0123456789ABCDEF"[byte & 15];
    }
    return call.finishText(out);
}

Text urlDecoded(Call& call, Text text) {
    size_t found = findIn(text, "%");
    if (found == Text::npos)
        return text;
    char* out = call.startText(text.size());
    Text rest = text;
    for (; found != Text::npos; found = findIn(rest, "%")) {
        const Text digits = rest.substr(found + 1, 2);
        uint8_t byte = 0;
        if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2)
            return call.fail("{} has a % without two hexadecimal digits after it. Correct it, or use TRY.",
                             inQuotes(text));
        out = copyCell(out, rest.substr(0, found));
        *out++ = static_cast<char>(byte);
        rest.remove_prefix(found + 3);
    }
    const Text plain = call.finishText(copyCell(out, rest));
    if (!isValidText(plain))
        return call.fail("{} does not encode text in UTF-8. Correct it, or use TRY.", inQuotes(text));
    return plain;
}

}

Text inHex(Call& call, Text bytes) {
    static constexpr auto pairs = [] {
        std::array<std::array<char, 2>, 256> all{};
        for (size_t byte = 0; byte < all.size(); ++byte)
            all[byte] = {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        return all;
    }();
    char* out = call.startText(bytes.size() * 2);
    for (const char byte : bytes) {
        std::memcpy(out, pairs[static_cast<uint8_t>(byte)].data(), 2);
        out += 2;
    }
    return call.finishText(out);
}

void addEncodingFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Other");
    family.add({"ENCODE(bytes, 'hex' | 'base64')", "Bytes, or the UTF-8 of a text, in that encoding.",
                "ENCODE('Ana', 'base64')", "QW5h"},
               {rowBody([](Call& call, Text text, const ByteFormat& format) {
                    return format.isHex ? inHex(call, text) : inBase64(call, text);
                }),
                rowBody([](Call& call, Bytes value, const ByteFormat& format) {
                    return format.isHex ? inHex(call, value.bytes) : inBase64(call, value.bytes);
                })});
    family.add({"DECODE(text, 'hex' | 'base64')", "The bytes that the text encodes. White space is skipped.",
                "DECODE('QW5h', 'base64')", R"(\x416e61)"},
               {rowBody([](Call& call, Text text, const ByteFormat& format) {
                   return Bytes{format.isHex ? fromHex(call, text) : fromBase64(call, text)};
               })});
    family.add({"CONVERT_FROM(bytes, 'UTF8')", "The text that the bytes spell.",
                "CONVERT_FROM(DECODE('416e61', 'hex'), 'UTF8')", "Ana"},
               {rowBody([](Call& call, Bytes value, const Utf8Name&) -> Text {
                   if (!isValidText(value.bytes))
                       return call.fail("{} is not text in UTF-8. ENCODE writes any bytes as text.",
                                        inQuotes(hexSpelling(value.bytes)));
                   return value.bytes;
               })});
    family.add({"TO_BASE64(text)", "The same as ENCODE(text, 'base64').", "TO_BASE64('Zoë')", "Wm/Dqw=="},
               {rowBody([](Call& call, Text text) { return inBase64(call, text); }),
                rowBody([](Call& call, Bytes value) { return inBase64(call, value.bytes); })});
    family.add({"FROM_BASE64(text)", "The text that the Base64 encodes.", "FROM_BASE64('Wm/Dqw==')", "Zoë"},
               {rowBody([](Call& call, Text text) -> Text {
                   const Text plain = fromBase64(call, text);
                   if (!isValidText(plain))
                       return call.fail("{} does not encode text in UTF-8. DECODE(text, 'base64') gives its "
                                        "bytes.",
                                        inQuotes(text));
                   return plain;
               })});
    family.add({"URL_ENCODE(text)", "The text with %XX for all but ASCII letters, digits and - . _ ~",
                "URL_ENCODE('R&D Köln')", "R%26D%20K%C3%B6ln"},
               {rowBody([](Call& call, Text text) { return urlEncoded(call, text); })});
    family.add({"URL_DECODE(text)",
                "The text with each %XX undone. A + stays; where it means a space, REPLACE it first.",
                "URL_DECODE('R%26D%20K%C3%B6ln')", "R&D Köln"},
               {rowBody([](Call& call, Text text) { return urlDecoded(call, text); })});
}

}
