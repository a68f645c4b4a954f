#pragma once

#include "connections/formats/excel/module/xml.h"
#include "runtime/text/utf8.h"

#include <array>
#include <charconv>

namespace rowflow {

/// The fast path for runs of rows and strings, on which Expat would take most of a run's time. It knows
/// only the XML that spreadsheets write: elements, attributes without entities, and text.
template <class Handler>
class PlainXml {
public:
    /// False where the XML is unusual or wrong, perhaps after some calls of the handler. A zero byte must
    /// follow the text.
    static bool parse(std::string_view xml, Handler& handler) {
        PlainXml parser(handler);
        if (firstInvalidUtf8(xml))
            return false;
        for (const char* at = xml.data(); at != xml.data() + xml.size();) {
            at = *at != '<'     ? parser.text(at)
                 : at[1] == '/' ? parser.endTag(at + 2)
                                : parser.startTag(at + 1);
            if (!at)
                return false;
        }
        return parser.depth_ == 0;
    }

private:
    enum ByteClass : uint8_t { InName = 1, InText = 2, InValue = 4, Space = 8 };

    static constexpr auto classes = [] {
        std::array<uint8_t, 256> all{};
        for (int c = ' '; c < 256; ++c) {
            const bool isLetter = (c | 32) >= 'a' && (c | 32) <= 'z';
            const bool inName = isLetter || (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.';
            all[c] = c == '<' || c == '&' ? 0 : InText | (c == '"' ? 0 : InValue) | (inName ? InName : 0);
        }
        all['\t'] = all['\n'] = InText | Space;
        all['\r'] = Space;
        all[' '] |= Space;
        return all;
    }();

    explicit PlainXml(Handler& handler) : handler_(handler) {}

    static const char* skip(const char* at, ByteClass kind) {
        while ((classes[static_cast<unsigned char>(*at)] & kind) != 0)
            ++at;
        return at;
    }

    static const char* name(const char* at, std::string_view& local) {
        const char* end = skip(at, InName);
        if (*end == ':') {
            at = end + 1;
            end = skip(at, InName);
        }
        local = {at, end};
        return end;
    }

    // Each of these gives the end of what it took, or null.

    const char* startTag(const char* at) {
        std::string_view local;
        const char* const nameStart = at;
        at = name(at, local);
        if (local.empty() || depth_ == open_.size())
            return nullptr;
        open_[depth_] = {{nameStart, at}, local};
        size_t count = 0;
        for (at = skip(at, Space); *at != '>' && *at != '/'; at = skip(at + 1, Space)) {
            if (count == attributes_.size())
                return nullptr;
            XmlAttribute& attribute = attributes_[count++];
            at = name(at, attribute.name);
            if (at[0] != '=' || at[1] != '"')
                return nullptr;
            attribute.value = {at + 2, skip(at + 2, InValue)};
            at += attribute.value.size() + 2;
            if (*at != '"')
                return nullptr;
        }
        handler_.start(local, {attributes_.data(), count});
        if (*at == '>') {
            ++depth_;
            return at + 1;
        }
        handler_.end(local);
        return at[1] == '>' ? at + 2 : nullptr;
    }

    const char* endTag(const char* at) {
        if (depth_ == 0)
            return nullptr;
        const OpenElement& element = open_[--depth_];
        for (const char c : element.name) {
            if (*at++ != c)
                return nullptr;
        }
        handler_.end(element.local);
        return *at == '>' ? at + 1 : nullptr;
    }

    const char* text(const char* at) {
        if (const char* end = skip(at, InText); end != at) [[likely]] {
            handler_.text({at, end});
            return end;
        }
        if (*at == '\r') {
            handler_.text("\n");
            return at + (at[1] == '\n' ? 2 : 1);
        }
        return *at == '&' ? entity(at + 1) : nullptr;
    }

    const char* entity(const char* at) {
        const char* end = skip(at + (*at == '#' ? 1 : 0), InName);
        const std::string_view word(at, end);
        uint32_t code = word == "amp"    ? '&'
                        : word == "lt"   ? '<'
                        : word == "gt"   ? '>'
                        : word == "quot" ? '"'
                        : word == "apos" ? '\''
                                         : 0;
        const bool isHex = word.starts_with("#x");
        if (*at == '#' && std::from_chars(at + (isHex ? 2 : 1), end, code, isHex ? 16 : 10).ptr != end)
            return nullptr;
        const bool isAllowed = code == '\t' || code == '\n' || code == '\r' ||
                               (code >= ' ' && code < 0xD800) || (code >= 0xE000 && code < 0x110000);
        if (*end != ';' || !isAllowed)
            return nullptr;
        std::string character;
        appendUtf8(character, code);
        handler_.text(character);
        return end + 1;
    }

    struct OpenElement {
        std::string_view name;
        std::string_view local;
    };

    Handler& handler_;
    std::array<OpenElement, 16> open_;
    size_t depth_ = 0;
    std::array<XmlAttribute, 24> attributes_;
};

/// Gives a handler from `make` that has seen the elements. `quick` off takes Expat at once.
template <class Make>
auto parseXmlElements(const std::string& xml, bool quick, const std::string& workbook, Make make) {
    if (auto handler = make(); quick && PlainXml<decltype(handler)>::parse(xml, handler))
        return handler;
    auto handler = make();
    parseXml({"<block>", xml, "</block>"}, handler, workbook);
    return handler;
}

}
