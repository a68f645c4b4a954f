#include "runtime/text/utf8.h"

#include <QString>
#include <fmt/format.h>
#include <simdjson.h>

namespace rowflow {

std::optional<size_t> firstInvalidUtf8(std::string_view bytes) {
    if (simdjson::validate_utf8(bytes))
        return std::nullopt;
    size_t at = 0;
    for (;;) {
        const auto lead = static_cast<unsigned char>(bytes[at]);
        const size_t size = lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
        if (size > 1 && !simdjson::validate_utf8(bytes.substr(at, size)))
            return at;
        at += size;
    }
}

std::string inQuotes(std::string_view text) {
    constexpr qsizetype longest = 80;
    QString shown = QString::fromUtf8(text.substr(0, longest * 4 + 4));
    if (shown.size() > longest)
        shown = shown.left(shown[longest].isLowSurrogate() ? longest + 1 : longest) + QStringLiteral("…");
    std::string quoted = "\"";
    for (const char c : shown.toStdString()) {
        if (c == '\n' || c == '\r' || c == '\t')
            quoted += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
        else if (static_cast<unsigned char>(c) < 0x20)
            quoted += fmt::format("\\x{:02x}", c);
        else
            quoted += c;
    }
    return quoted + '"';
}

}
