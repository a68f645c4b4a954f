#include "connections/formats/excel/module/xml.h"

#include "connections/formats/excel/module/zip_archive.h"

#include <expat.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace rowflow {
namespace {

std::string_view withoutPrefix(std::string_view name) {
    return name.substr(name.rfind(':') + 1);
}

struct ExpatCall {
    XmlHandler& handler;
    const std::string& workbook;
    XML_Parser parser;
    std::vector<XmlAttribute> attributes;
    std::exception_ptr failure;

    /// No exception may pass through Expat.
    template <class Step>
    static void guarded(void* data, Step step) {
        auto& call = *static_cast<ExpatCall*>(data);
        try {
            if (!call.failure)
                step(call);
        } catch (...) {
            call.failure = std::current_exception();
            XML_StopParser(call.parser, XML_FALSE);
        }
    }

    void locate() const { handler.locate(XML_GetCurrentByteIndex(parser), XML_GetCurrentByteCount(parser)); }

    static void start(void* data, const char* name, const char** pairs) {
        guarded(data, [&](ExpatCall& call) {
            call.attributes.clear();
            for (; *pairs; pairs += 2)
                call.attributes.push_back({withoutPrefix(pairs[0]), pairs[1]});
            call.locate();
            call.handler.start(withoutPrefix(name), call.attributes);
        });
    }

    static void text(void* data, const char* text, int size) {
        guarded(data, [&](ExpatCall& call) { call.handler.text({text, static_cast<size_t>(size)}); });
    }

    static void end(void* data, const char* name) {
        guarded(data, [&](ExpatCall& call) {
            call.locate();
            call.handler.end(withoutPrefix(name));
        });
    }

    /// The format forbids one, and its entities could expand without end.
    static void doctype(void* data, const char*, const char*, const char*, int) {
        guarded(data, [](ExpatCall& call) { failAsDamagedWorkbook(call.workbook, "its XML has a DOCTYPE"); });
    }
};

constexpr size_t escapeSize = 7;

/// The UTF-16 unit of an escape such as _x000D_ at the start of the text.
std::optional<char32_t> escapeAt(std::string_view text) {
    uint16_t unit = 0;
    if (text.size() < escapeSize || !text.starts_with("_x") || text[6] != '_' ||
        std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6])
        return std::nullopt;
    return unit;
}

}

void ElementVisitor::start(std::string_view name, XmlAttributes attributes) {
    openChoices_ += name == "Choice" ? 1 : 0;
    const bool isWrapper = name == "AlternateContent" || name == "Fallback";
    if (openChoices_ == 0 && !isWrapper)
        visit_(open_.back(), name, attributes);
    open_.push_back(isWrapper ? open_.back() : std::string(name));
}

void ElementVisitor::end(std::string_view name) {
    openChoices_ -= name == "Choice" ? 1 : 0;
    open_.pop_back();
}

void parseXml(std::initializer_list<std::string_view> parts, XmlHandler& handler,
              const std::string& workbook) {
    const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(XML_ParserCreate(nullptr),
                                                                              XML_ParserFree);
    ExpatCall call{handler, workbook, parser.get()};
    XML_SetUserData(call.parser, &call);
    XML_SetElementHandler(call.parser, ExpatCall::start, ExpatCall::end);
    XML_SetCharacterDataHandler(call.parser, ExpatCall::text);
    XML_SetStartDoctypeDeclHandler(call.parser, ExpatCall::doctype);
    for (const std::string_view& part : parts) {
        if (XML_Parse(call.parser, part.data(), static_cast<int>(part.size()), &part + 1 == parts.end()) ==
            XML_STATUS_OK)
            continue;
        if (call.failure)
            std::rethrow_exception(call.failure);
        failAsDamagedWorkbook(workbook, fmt::format("its XML is not sound ({})",
                                                    XML_ErrorString(XML_GetErrorCode(call.parser))));
    }
}

void appendUtf8(std::string& text, char32_t character) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const auto code = static_cast<utf8proc_int32_t>(character);
    const utf8proc_ssize_t size =
        utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xFFFD, bytes.data());
    text.append(bytes.begin(), bytes.begin() + size);
}

void decodeOfficeEscapes(std::string& text) {
    if (text.find("_x") == std::string::npos)
        return;
    std::string decoded;
    for (std::string_view rest = text; !rest.empty();) {
        const std::optional<char32_t> unit = escapeAt(rest);
        if (!unit) {
            decoded += rest.front();
            rest.remove_prefix(1);
            continue;
        }
        rest.remove_prefix(escapeSize);
        const char32_t low = escapeAt(rest).value_or(0);
        const bool isPair = *unit >> 10 == 0xD800 >> 10 && low >> 10 == 0xDC00 >> 10;
        rest.remove_prefix(isPair ? escapeSize : 0);
        appendUtf8(decoded, isPair ? 0x10000 + ((*unit & 0x3FF) << 10 | (low & 0x3FF)) : *unit);
    }
    text = std::move(decoded);
}

char* writeXmlText(char* out, std::string_view text) {
    static constexpr auto needsLook = [] {
        std::array<bool, 256> bytes{};
        std::fill_n(bytes.begin(), ' ', true);
        for (const char c : std::string_view("<>&\"_\xEF"))
            bytes[static_cast<unsigned char>(c)] = true;
        return bytes;
    }();
    for (size_t at = 0; at < text.size(); ++at) {
        const auto byte = static_cast<unsigned char>(text[at]);
        if (!needsLook[byte]) [[likely]] {
            *out++ = text[at];
            continue;
        }
        const std::string_view rest = text.substr(at);
        if (std::string_view("<>&\"\r").find(text[at]) != std::string_view::npos) {
            out = fmt::format_to(out, "&#{};", int{byte});
        } else if ((byte < ' ' && byte != '\t' && byte != '\n') ||
                   (rest.starts_with("_x") && escapeAt(std::string(rest.substr(0, 6)) + '_'))) {
            // An escape that follows may supply the underscore that completes such a text.
            out = fmt::format_to(out, "_x{:04X}_", int{byte});
        } else if (rest.starts_with("\xEF\xBF\xBE") || rest.starts_with("\xEF\xBF\xBF")) {
            out = fmt::format_to(out, "_xFFF{}_", rest[2] == '\xBE' ? 'E' : 'F');
            at += 2;
        } else {
            *out++ = text[at];
        }
    }
    return out;
}

std::string xmlText(std::string_view text) {
    std::string written(text.size() * escapeSize, '\0');
    written.resize(writeXmlText(written.data(), text) - written.data());
    return written;
}

}
