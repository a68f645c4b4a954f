#include "connections/sql/collations.h"

#include "runtime/text/ascii.h"

#include <QString>
#include <fmt/format.h>

namespace rowflow {
namespace {

using Letters = CaseRule::Letters;

constexpr std::string_view uuidShape = "00000000-0000-0000-0000-000000000000";

char32_t folded(char32_t c, Letters letters) {
    // Latin with its European and Vietnamese letters, Greek, Cyrillic and Armenian.
    constexpr std::pair<char32_t, char32_t> common[] = {
        {0, 0x12F},     {0x131, 0x17F}, {0x1A0, 0x1A0}, {0x1AF, 0x1AF},   {0x218, 0x21B},  {0x386, 0x3AB},
        {0x400, 0x42F}, {0x490, 0x4BF}, {0x531, 0x556}, {0x1E00, 0x1E95}, {0x1EA0, 0x1EF9}};
    const auto holds = [c](const auto& range) { return c >= range.first && c <= range.second; };
    const bool folds = letters == Letters::Common   ? std::ranges::any_of(common, holds)
                       : letters == Letters::Latin1 ? c < 0x100
                                                    : letters == Letters::All || c < 0x80;
    return folds ? QChar::toLower(c) : c;
}

template <Letters Folded, bool Padded>
char* writeKey(std::string_view text, char* out) {
    if (Padded)
        text = withoutPadding(text);
    if (Folded == Letters::None)
        return std::ranges::copy(text, out).out;
    if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; }))
        return ignoringAsciiCase.write(text, out);
    std::u32string characters = QString::fromUtf8(text).toStdU32String();
    for (char32_t& c : characters)
        c = folded(c, Folded);
    return std::ranges::copy(QString::fromStdU32String(characters).toUtf8(), out).out;
}

/// By Letters, and then by padding.
const Collation textForms[5][2] = {
    {{}, {"ignoring padding", writeKey<Letters::None, true>}},
    {{"ignoring ASCII case", writeKey<Letters::Ascii, false>},
     {"ignoring ASCII case and padding", writeKey<Letters::Ascii, true>}},
    {{"ignoring Latin-1 case", writeKey<Letters::Latin1, false>},
     {"ignoring Latin-1 case and padding", writeKey<Letters::Latin1, true>}},
    {{"ignoring case in the common alphabets", writeKey<Letters::Common, false>},
     {"ignoring padding, and case in the common alphabets", writeKey<Letters::Common, true>}},
    {{"ignoring case", writeKey<Letters::All, false>},
     {"ignoring case and padding", writeKey<Letters::All, true>}}};

char* writeUuid(std::string_view text, char* out) {
    std::string uuid = lowerAscii(text);
    if (uuid.starts_with('{') && uuid.ends_with('}'))
        uuid = uuid.substr(1, uuid.size() - 2);
    if (uuid.size() == 32)
        uuid = fmt::format("{}-{}-{}-{}-{}", uuid.substr(0, 8), uuid.substr(8, 4), uuid.substr(12, 4),
                           uuid.substr(16, 4), uuid.substr(20));
    return std::ranges::copy(isStandardUuid(uuid) ? uuid : text, out).out;
}

const Collation uuidForm{"read as a uuid", writeUuid};

/// Each letter that `letters` folds, and each pair of ASCII letters in mixed case, since some languages
/// sort a pair as one letter. Then the same, folded.
std::pair<std::string, std::string> sampleOf(Letters letters) {
    constexpr char32_t lastCased = 0x1E943;
    std::u32string sample;
    for (char32_t c = 'A'; c <= (letters == Letters::All ? lastCased : 0x1FFF); ++c) {
        if (folded(c, letters) != c)
            sample += {c, U'.'};
    }
    for (char32_t first = 'a'; first <= 'z'; ++first) {
        for (char32_t second = 'A'; second <= 'Z'; ++second)
            sample += {first, second};
    }
    const std::string given = QString::fromStdU32String(sample).toStdString();
    for (char32_t& c : sample)
        c = folded(c, letters);
    return {given, QString::fromStdU32String(sample).toStdString()};
}

}

CaseRule findCaseRule(const Equates& equates) {
    if (!equates("B", "b"))
        return {};
    for (const Letters letters : {Letters::All, Letters::Common, Letters::Latin1, Letters::Ascii}) {
        if (std::apply(equates, sampleOf(letters)))
            return {letters};
    }
    return {Letters::All, false};
}

void setCollation(SqlColumn& column, CaseRule rule) {
    const Collation& form = textForms[static_cast<size_t>(rule.letters)][column.isPadded ? 1 : 0];
    column.collation = column.isUuid ? &uuidForm : form.write ? &form : nullptr;
    column.canFetch = column.canFetch && rule.isShared;
}

std::vector<const Collation*> serverCollations() {
    std::vector<const Collation*> forms{&uuidForm};
    for (const auto& byPadding : textForms) {
        for (const Collation& form : byPadding) {
            if (form.write)
                forms.push_back(&form);
        }
    }
    return forms;
}

bool isStandardUuid(std::string_view text) {
    return std::ranges::equal(text, uuidShape, [](char c, char wanted) {
        return wanted == '-' ? c == '-' : isDigit(c) || (c >= 'a' && c <= 'f');
    });
}

std::string_view withoutPadding(std::string_view text) {
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

}
