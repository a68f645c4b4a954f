#include "connections/formats/inference/cell_checks.h"

#include "runtime/columns/convert.h"
#include "runtime/flow/settings.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/guessed_formats.h"

namespace rowflow {

std::vector<std::string> decisionsAbout(const Field& field, const ColumnEvidence& evidence) {
    const ColumnType& type = field.type;
    const Spelling& spelling = type.spelling;
    const bool isText = type.type == Type::Text;
    std::vector<std::string> lines;
    const auto say = [&](bool holds, std::string_view what) {
        if (holds)
            lines.push_back(fmt::format("{} {}", inQuotes(field.name), what));
    };
    say(spelling.decimalMark == ',' && !type.sample.isWhole && (!isText || evidence.numbers().hasMarks()),
        "has decimal commas");
    say(spelling.decimalMark == 0 && !isText && evidence.numbers().hasMarks(),
        "leaves its decimal mark open; see \"decimalMark\"");
    if (areSeveralUnits(spelling.units))
        say(!isText,
            fmt::format("has amounts in {}, so it has no sum or order", describeUnits(spelling.units)));
    else if (!spelling.units.empty())
        say(!isText,
            spelling.units == "%" ? "has percentages, so 12% is 0.12" : "has amounts in " + spelling.units);
    say(!isText && evidence.numbers().hasEnclosed(),
        "has negative numbers in brackets or with the minus last");
    say(spelling.plusIsSign, "has numbers with a plus sign");
    say(spelling.dateOrder == DateOrder::DayFirst, "has the day first");
    say(spelling.dateOrder == DateOrder::MonthFirst, "has the month first");
    say(spelling.shortYears, "has years of two digits, which are read as 20YY up to ten years ahead");
    say(spelling.hasOffsets, "has offsets from UTC, and its days and hours are those written");
    if (spelling.dateFormat == openClockFormat)
        say(true, "leaves open whether 3:45 is hours or minutes; see \"dateFormat\"");
    else if (isClock(type.type) && type.encoding != Encoding::Value)
        say(true,
            fmt::format("has {}, where 3:45 is {}", type.type == Type::Time ? "times of day" : "durations",
                        spelling.dateFormat.starts_with("MI") ? "minutes and seconds" : "hours and minutes"));
    say(spelling.textCells == TextCells::All,
        fmt::format("is read as {} where a value is needed, and written as text", typeName(type.type)));
    const bool hasMonths = isText && evidence.numbers().areMonths();
    say(hasMonths, "has months such as 11.2025, so it is text");
    const bool hasVersions = spelling.dateFormat == versionFormat;
    say(hasVersions, "counts on from .9 to .10 as versions do, so it is text");
    say(isText && evidence.hasCodes() && !hasMonths && !hasVersions,
        "has codes or lists among its numbers, so it is text");
    say(type.sample.looksOrdered,
        "is text that looks like numbers or times, so it is ordered by their values");
    say(type.sample.hasStrays && !areSeveralUnits(spelling.units),
        fmt::format("has cells that are not of its type, {}", typeName(type.type)));
    return lines;
}

void requireFittingType(const Field& field, const ColumnEvidence& evidence) {
    const Type type = field.type.type;
    // The counts speak for the cells that are not among the examples.
    const size_t fitting = isNumber(type) || type == Type::Bool ? evidence.numbers().count()
                           : isTime(type)                       ? evidence.times().dates()
                                                                : evidence.times().clocks();
    const std::vector<std::string>& examples = evidence.examples();
    if (examples.empty() || isStoredAsView(type) || (fitting > 0 && evidence.cells() > examples.size()))
        return;
    const auto cells = makeColumn(field.type, examples.size());
    for (size_t row = 0; row < examples.size(); ++row)
        cells->setText(row, examples[row]);
    RowErrors errors;
    convert(cells, type, errors, field.name);
    if (errors.rows().size() == examples.size())
        throw SettingError("types", fmt::format("{} fits no cell in the first rows: {}", typeName(type),
                                                errors.inRowOrder().front().message));
}

void requireFittingDateFormat(const std::string& written, std::span<const ColumnEvidence> columns) {
    const auto fits = [](const ColumnEvidence& column) { return column.times().fittingFormat() > 0; };
    if (written.empty() || std::ranges::any_of(columns, fits))
        return;
    auto shown =
        std::ranges::find_if(columns, [](const ColumnEvidence& column) { return column.hasDatesAsText(); });
    if (shown == columns.end()) {
        // The column that it is meant for may be empty today, or hold a workbook's real dates.
        const auto needsNone = [](const ColumnEvidence& column) {
            return column.examples().empty() || column.hasStoredDates();
        };
        if (columns.empty() || std::ranges::any_of(columns, needsNone))
            return;
    }
    throw SettingError(
        "dateFormat",
        fmt::format("{} fits no cell in the first rows{}. Correct it, or remove it.", inQuotes(written),
                    shown == columns.end() ? "" : ", such as " + inQuotes(shown->examples().front())));
}

void requireFittingDecimalMark(char mark, std::span<const ColumnEvidence> columns) {
    const auto fits = [](const ColumnEvidence& column) { return column.numbers().hasMarks(); };
    const auto shown = std::ranges::find_if(
        columns, [](const ColumnEvidence& column) { return !column.numbers().misfit().empty(); });
    if (shown != columns.end() && std::ranges::none_of(columns, fits))
        throw SettingError(
            "decimalMark",
            fmt::format("\"{}\" fits no number in the first rows, such as {}. Correct it, or remove it.",
                        mark, inQuotes(shown->numbers().misfit())));
}

}
