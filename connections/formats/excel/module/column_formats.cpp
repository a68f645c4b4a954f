#include "connections/formats/excel/module/column_formats.h"

#include "connections/formats/excel/module/number_format.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QRegularExpression>

#include <algorithm>

namespace rowflow {
namespace {

QRegularExpression anyCase(const char* pattern) {
    return QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption);
}

/// Throws FlowError for what would make Excel repair the workbook. Gives the format's symbols, without its
/// own text, section by section.
QStringList checkedSections(const std::string& code) {
    constexpr qsizetype longest = 255;
    static const QRegularExpression ownText = anyCase(
        R"("[^"]*"|[\\_*].|\[(black|blue|cyan|green|magenta|red|white|yellow|color ?([1-9]|[1-4]\d|5[0-6]))"
        R"(|(<>|[<>]=?|=)-?\d+(\.\d+)?|\$[^\]\[]*)\])");
    static const QRegularExpression time = anyCase(R"(am/pm|a/p|(\[s+\]|s)(\.0{1,3})?|\[(h+|m+)\]|[ydmh])");
    static const QRegularExpression number = anyCase(R"(general|[0#?]\.?e[+-][0#]|[0#?%])");
    static const QRegularExpression stray = anyCase(R"([a-z"\[\]\\_*])");
    static const QRegularExpression localMarks(R"(\.[0#?]*[,.][0#?])");

    QString symbols = QString::fromStdString(code);
    if (trimAscii(code).empty() || symbols.size() > longest ||
        std::ranges::any_of(code, [](unsigned char c) { return c < ' '; }))
        throw FlowError("a format is one line of 1 to {} characters, such as #,##0.00.", longest);
    QStringList sections = symbols.replace(ownText, " ").split(';');
    if (sections.size() > 4)
        throw FlowError("{} has more than four sections. Put a semicolon that is text in quotes.",
                        inQuotes(code));
    for (const QString& section : sections) {
        const QString withoutNumber = QString(section).remove(number);
        const QString withoutTime = QString(section).remove(time);
        const bool hasTime = withoutNumber.contains(time);
        const QString rest = hasTime ? withoutTime : withoutNumber;
        if (rest.contains(stray) || (hasTime && rest.contains(number)) ||
            (rest.contains('@') && rest != section))
            throw FlowError(
                "{} is no format of Excel's. Use its English codes, as in #,##0.00 or dd.mm.yyyy, "
                "and put other text in double quotes.",
                inQuotes(code));
        if (section.contains(localMarks))
            throw FlowError("{} has its marks out of order. Write them as in #,##0.00; Excel shows those of "
                            "the reader's country.",
                            inQuotes(code));
    }
    return sections;
}

/// The format is all that tells a reader what a cell's number means.
void checkFits(const std::string& code, Type type) {
    using Kind = NumberFormat::Kind;
    const NumberFormat format(code);
    const auto require = [&](std::initializer_list<Kind> kinds, std::string_view values,
                             std::string_view example) {
        if (std::ranges::count(kinds, format.kind()) == 0)
            throw FlowError("with {}, its {} would be read back as something else. Use a format such as {}, "
                            "or CAST the column.",
                            inQuotes(code), values, example);
    };
    switch (type) {
    case Type::Bool:
        throw FlowError("Excel has no formats for true and false. Remove this one.");
    case Type::Date:
        return require({Kind::Date}, "dates", "dd.mm.yyyy");
    case Type::Timestamp:
        return require({Kind::Date, Kind::DateAndTime, Kind::TimeOfDay}, "timestamps", "dd.mm.yyyy hh:mm");
    case Type::Instant:
        return require({Kind::Instant}, "times in UTC", "dd.mm.yyyy hh:mm\"Z\"");
    case Type::Time:
        return require({Kind::TimeOfDay, Kind::Duration}, "times", "hh:mm");
    case Type::Interval:
        return require({Kind::Duration}, "durations", "[h]:mm");
    case Type::Int:
    case Type::Decimal:
    case Type::Float:
    case Type::Json:
        require({Kind::Number}, "numbers", "#,##0.00");
        if (format.showsCodes())
            throw FlowError(
                "with {}, its numbers would be read back as codes. Make the codes in the flow, as "
                "with LPAD, and write them as text.",
                inQuotes(code));
        return;
    default:
        // A column of a file is text when it happens to be empty, so the writer warns if it has any.
        return;
    }
}

size_t ownWidthOf(const std::string& code) {
    // The longest names of months and days have nine letters.
    static const QRegularExpression longName = anyCase("mmmm|dddd");
    static const QRegularExpression unseen(R"(["\\#,]|\[[^$\]]*\])");
    qsizetype widest = 0;
    for (QString& section : QString::fromStdString(code).split(';'))
        widest = std::max(widest, section.remove(unseen).replace(longName, "September").size());
    return widest;
}

}

std::vector<ColumnFormat> columnFormats(const Json& formats, const Schema& columns) {
    std::vector<ColumnFormat> found(columns.size());
    for (const auto& member : formats.members()) {
        const std::string& name = member.key;
        const std::string& code = member.value.text();
        const size_t column = inSetting("formats", [&] { return requireColumn(columns, name); });
        inSetting("formats." + name, [&] {
            if (!found[column].code.empty())
                throw FlowError("the column has a format already. Remove one of the two.");
            const Type type = columns[column].type.type;
            const bool hasTextSection = checkedSections(code).back().contains('@');
            checkFits(code, type);
            found[column] = {code, type == Type::Text && hasTextSection, ownWidthOf(code)};
        });
    }
    return found;
}

}
