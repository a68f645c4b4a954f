#include "runtime/flow/secret_forms.h"

#include "runtime/text/utf8.h"

#include <QString>
#include <fmt/format.h>

namespace rowflow {
namespace {

enum class Foreign : uint8_t { Kept, AsUtf16, AsBytes, AsPython };

/// As JSON, Python and C write a string. `quotes` are the other characters that get a backslash.
std::string escaped(const std::string& text, std::string_view quotes, Foreign foreign) {
    const QString decoded = foreign == Foreign::AsUtf16 || foreign == Foreign::AsPython
                                ? QString::fromStdString(text)
                                : QString::fromLatin1(text);
    constexpr std::string_view controls = "\n\r\t\b\f";
    const size_t namedControls = foreign == Foreign::AsPython || foreign == Foreign::AsBytes ? 3 : 5;
    std::string result;
    for (const QChar unit : decoded) {
        const unsigned code = unit.unicode();
        const char c = unit.toLatin1();
        if (const size_t control = controls.find(c); control < namedControls)
            (result += '\\') += "nrtbf"[control];
        else if (c == '\\' || quotes.find(c) != std::string_view::npos)
            (result += '\\') += c;
        else if (code >= ' ' && (code < 0x80 || foreign == Foreign::Kept))
            result += c;
        else if (foreign == Foreign::AsUtf16 || code > 0xff)
            result += fmt::format("\\u{:04x}", code);
        else
            result += fmt::format("\\x{:02x}", code);
    }
    return result;
}

void addEscapedForms(std::set<std::string>& forms) {
    for (const std::string& form : std::set(forms)) {
        for (const std::string_view quotes : {"", "'", "\"", "\"/"}) {
            for (const Foreign foreign :
                 {Foreign::Kept, Foreign::AsUtf16, Foreign::AsBytes, Foreign::AsPython})
                forms.insert(escaped(form, quotes, foreign));
        }
    }
}

}

std::set<std::string> formsOfSecret(const std::string& secret) {
    std::set<std::string> forms{secret};
    // Twice, for one program's message inside another's JSON.
    addEscapedForms(forms);
    addEscapedForms(forms);

    const QByteArray bytes = QByteArray::fromStdString(secret);
    forms.insert(bytes.trimmed().toStdString());
    forms.insert(bytes.toPercentEncoding().toStdString());
    forms.insert(bytes.toPercentEncoding("/").toStdString());
    forms.insert(bytes.toPercentEncoding(" ").replace(' ', '+').toStdString());
    // A shorter one would be found in ordinary words.
    if (constexpr size_t leastEncoded = 6; secret.size() >= leastEncoded)
        forms.insert(bytes.toBase64(QByteArray::OmitTrailingEquals).toStdString());
    // Messages shorten what they quote.
    for (const std::string& form : std::set(forms)) {
        const std::string quoted = inQuotes(form);
        forms.insert(quoted.substr(1, quoted.size() - 2));
    }
    forms.erase("");
    return forms;
}

}
