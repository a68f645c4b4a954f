#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

inline constexpr std::string_view spreadsheetNamespace =
    "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

struct XmlAttribute {
    std::string_view name;
    std::string_view value;
};

using XmlAttributes = std::span<const XmlAttribute>;

/// Empty where there is none.
inline std::string_view attributeOf(XmlAttributes attributes, std::string_view name) {
    for (const XmlAttribute& attribute : attributes) {
        if (attribute.name == name)
            return attribute.value;
    }
    return {};
}

inline bool isXmlTrue(std::string_view value) {
    return value == "1" || value == "true";
}

/// The number, if the text is only digits.
inline std::optional<uint32_t> indexIn(std::string_view text) {
    uint32_t index = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), index);
    return problem == std::errc() && end == text.data() + text.size() ? std::optional(index) : std::nullopt;
}

/// Names come without their prefixes, and a text may come in parts. No view outlives the call.
class XmlHandler {
public:
    virtual void start(std::string_view name, XmlAttributes attributes) = 0;
    virtual void text(std::string_view) {}
    virtual void end(std::string_view) {}
    /// `parseXml` says where a tag lies before it calls `start` or `end` for it.
    virtual void locate(size_t /*offset*/, size_t /*size*/) {}

protected:
    ~XmlHandler() = default;
};

/// Calls a function for each element. Of alternative contents it sees the fallback, as if that stood alone.
class ElementVisitor final : public XmlHandler {
public:
    using Visit = std::function<void(std::string_view parent, std::string_view name, XmlAttributes)>;

    explicit ElementVisitor(Visit visit) : visit_(std::move(visit)) {}

    void start(std::string_view name, XmlAttributes attributes) override;
    void end(std::string_view name) override;

private:
    Visit visit_;
    std::vector<std::string> open_{""};
    size_t openChoices_ = 0;
};

/// Parses the parts as one document. Throws RunError, which names the workbook.
void parseXml(std::initializer_list<std::string_view> parts, XmlHandler& handler,
              const std::string& workbook);

/// Writes the code point as UTF-8.
void appendUtf8(std::string& text, char32_t character);

/// Replaces escapes such as _x000D_, by which a workbook holds the characters that XML cannot.
void decodeOfficeEscapes(std::string& text);
/// Writes text as XML content or an attribute's value, with those escapes, in at most 7 times its size.
char* writeXmlText(char* out, std::string_view text);
std::string xmlText(std::string_view text);

}
