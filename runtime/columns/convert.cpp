#include "runtime/columns/convert.h"

#include "runtime/columns/short_decimals.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/bytes_text.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/json.h"
#include "runtime/values/json_scan.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QByteArray>

namespace rowflow {
namespace {

bool parseValue(std::string_view text, const Spelling&, bool& value) {
    return parseBool(text, value);
}

bool parseValue(std::string_view text, const Spelling& spelling, Decimal& value) {
    return parseDecimal(text, spelling, value);
}

bool parseValue(std::string_view text, const Spelling& spelling, double& value) {
    return parseFloat(text, spelling, value);
}

bool parseValue(std::string_view text, const Spelling& spelling, int64_t& value) {
    Decimal number{};
    const auto whole = parseValue(text, spelling, number) ? exactInt(number) : std::nullopt;
    value = whole.value_or(0);
    return whole.has_value();
}

bool parseValue(std::string_view text, const Spelling& spelling, Date& value) {
    const auto time = parseTime(text, spelling);
    value = dateOf(time ? time->micros : 0);
    return time && !time->hasZone && midnightOf(value) == time->micros;
}

template <class T>
requires std::is_same_v<T, Timestamp> || std::is_same_v<T, Instant>
bool parseValue(std::string_view text, const Spelling& spelling, T& value) {
    const auto time = parseTime(text, spelling);
    value.micros = time ? time->micros : 0;
    return time && time->hasZone == std::is_same_v<T, Instant>;
}

bool parseValue(std::string_view text, const Spelling& spelling, TimeOfDay& value) {
    const auto time = parseTimeOfDay(text, spelling);
    value = time.value_or(TimeOfDay{});
    return time.has_value();
}

bool parseValue(std::string_view text, const Spelling& spelling, Interval& value) {
    const auto duration = parseDuration(text, spelling);
    value = duration.value_or(Interval{});
    return duration.has_value();
}

/// Among guessed durations, a bare 90 may be in any unit.
bool lacksUnit(std::string_view text) {
    return text != "0" && std::ranges::none_of(text, [](char c) { return c == ':' || isAsciiLetter(c); });
}

/// What follows the cell in a message, if it would be a number but for its currency or its size.
std::string whyNoAmount(std::string_view text, const Spelling& spelling) {
    if (double huge = 0; isJsonNumber(text) && parseFloat(text, {}, huge)) {
        Decimal number{};
        return parseDecimal(text, {}, number) ? ""
                                              : " does not fit a decimal. Cast it to float, or make the "
                                                "column float with \"types\" on the reader.";
    }
    const std::optional<Amount> amount = splitAmount(text);
    if (!amount || !hasAmountUnit(*amount) || fitsUnits(*amount, spelling.units))
        return {};
    std::string units = spelling.units;
    addUnits(units, amount->unit);
    if (!areSeveralUnits(units))
        return fmt::format(" is not a plain number. Read it with TO_NUMBER, which leaves out the {}.", units);
    return fmt::format(
        " is among amounts in {}, which cannot be added or ordered together. Once the rows are told "
        "apart, TO_NUMBER gives the number; or make the column text with \"types\" on the reader.",
        describeUnits(units));
}

std::string whyNot(std::string_view text, const ColumnType& from, Type target, std::string_view columnName) {
    const std::string cell =
        inQuotes(text) + (columnName.empty() ? "" : " in column " + inQuotes(columnName));
    if (const std::string why = isNumber(target) ? whyNoAmount(text, from.spelling) : ""; !why.empty())
        return cell + why;
    if (const std::string_view zone = isTime(target) ? unknownZoneIn(text, from.spelling) : ""; !zone.empty())
        return fmt::format(
            "{} has the zone {}, which is unknown or has several meanings. Put its offset in its place, "
            "as with REPLACE(column, '{}', '+01:00'), or make the column text with \"types\" on the reader.",
            cell, zone, zone);
    if (isClock(target) && from.spelling.dateFormat == openClockFormat && parseDuration(text, {}) &&
        !parseDuration(text, from.spelling))
        return cell + " could be hours and minutes, or minutes and seconds. Set \"dateFormat\" on the reader "
                      "to \"hh:mm\" or \"mm:ss\".";
    if (target == Type::Time && parseDuration(text, from.spelling) && !lacksUnit(text))
        return cell + " is not a time of day. Make the column a duration, with CAST or with \"types\" on the "
                      "reader.";
    if (isAmbiguous(text, target, from.spelling)) {
        if (isNumber(target))
            return cell +
                   " could have a decimal mark or a thousands separator. Set \"decimalMark\" on the reader.";
        return cell +
               " could be more than one date. Set \"dateFormat\" on the reader, such as \"DD/MM/YYYY\", "
               "or if it is no date, make the column text with \"types\".";
    }
    if (const auto time = isTime(target) ? parseTime(text, from.spelling) : std::nullopt) {
        if (time->hasZone != (target == Type::Instant))
            return cell + (time->hasZone ? " has a" : " has no") +
                   " time zone. Convert it with AT TIME ZONE.";
        return cell + " has a time of day, so it is not a date.";
    }
    if (const size_t point = text.rfind('.'); isTime(target) && point != std::string_view::npos &&
                                              point + 7 < text.size() && isDigit(text[point + 7]) &&
                                              parseTime(text.substr(0, point + 7), from.spelling))
        return cell +
               " is finer than a microsecond. Cut it first, as with CAST(LEFT(column, 26) AS timestamp).";
    const std::string wanted = target == Type::Int ? "a whole number of at most 64 bits"
                               : isNumber(target)  ? "a number"
                               : target == Type::Json || target == Type::Bytes
                                   ? fmt::format("valid {}", typeName(target))
                                   : fmt::format("a valid {}", typeName(target));
    if (from.sample.isGuess) {
        const bool isMark = !text.empty() &&
                            std::ranges::none_of(text, [](char c) { return isDigit(c) || isAsciiLetter(c); });
        return fmt::format(
            "{} is not {}. Correct the cell, or make the column text with \"types\" on the reader.{}", cell,
            wanted, isMark ? " If it stands for a missing value, list it in \"nulls\"." : "");
    }
    return fmt::format("{} is not {}.", cell, wanted);
}

/// A column of `type` in which `fill(result, row)` sets each cell whose source is not NULL.
template <class Fill>
ColumnPtr mapCells(const Column& source, Type type, Fill fill) {
    auto result = makeColumn({type}, source.size());
    if (isStoredAsView(type))
        result->holdTextOf(source);
    const bool* nulls = source.nulls();
    if (source.hasNulls())
        result->setNulls(nulls);
    for (size_t row = 0, size = source.size(); row < size; ++row) {
        if (!nulls[row])
            fill(*result, row);
    }
    return result;
}

template <class From, class To, class Change>
ColumnPtr mapValues(const Column& source, Type type, Change change) {
    return mapCells(source, type, [&](Column& result, size_t row) {
        result.values<To>()[row] = change(source.values<From>()[row]);
    });
}

bool parseInto(Column& result, size_t row, std::string_view text) {
    if (result.type().type == Type::Json) {
        try {
            result.setText(row, Json::parse(text).compact());
            return true;
        } catch (const JsonSyntaxError&) {
            return false;
        }
    }
    if (!text.starts_with("\\x")) {
        result.setText(row, text);
        return true;
    }
    const QByteArray hex = QByteArray::fromStdString(lowerAscii(text.substr(2)));
    const QByteArray bytes = QByteArray::fromHex(hex);
    result.setText(row, bytes.toStdString());
    return bytes.toHex() == hex;
}

/// After an Unnest, one long text stands in many rows, and is parsed only for the first.
bool parseOrRepeat(Column& result, size_t row, const std::string_view* cells) {
    if (row == 0 || result.isNull(row - 1) || !isSameCell(cells[row], cells[row - 1]))
        return parseInto(result, row, cells[row]);
    result.texts()[row] = result.texts()[row - 1];
    return true;
}

ColumnPtr parseEachCell(const Column& text, Type target, RowErrors& errors, std::string_view columnName) {
    const std::string_view* cells = text.texts();
    const Spelling& spelling = text.type().spelling;
    const bool isGuessed = text.type().sample.isGuess;
    const bool refusesCodes = (isGuessed || spelling.textCells == TextCells::Some) && isNumber(target);
    const bool mayHoldCode = refusesCodes && spelling.textCells != TextCells::None;
    return visitStorage(target, [&]<class T>(std::type_identity<T>) {
        return mapCells(text, target, [&](Column& result, size_t row) {
            bool parsed = false;
            if constexpr (std::is_same_v<T, std::string_view>)
                parsed = parseOrRepeat(result, row, cells);
            else if constexpr (std::is_same_v<T, Interval>)
                parsed = parseValue(cells[row], spelling, result.values<T>()[row]) &&
                         !(isGuessed && lacksUnit(cells[row]));
            else
                parsed = parseValue(cells[row], spelling, result.values<T>()[row]) &&
                         !(refusesCodes && (mayHoldCode || isDigitCode(cells[row])) &&
                           isCode(cells[row], spelling));
            if (!parsed) [[unlikely]] {
                result.setNull(row);
                // The strings "" and "N/A" stay what they are, but have no value.
                if (spelling.textCells == TextCells::All && text.type().type != Type::Text &&
                    isUsualNullWord(cells[row]))
                    return;
                errors.add(row,
                           errors.wantsMessages() ? whyNot(cells[row], text.type(), target, columnName) : "");
            }
        });
    });
}

/// Most numbers are short and plain, so only the others are parsed one by one.
ColumnPtr parseCells(const Column& text, Type target, RowErrors& errors, std::string_view columnName) {
    if (!isNumber(target))
        return parseEachCell(text, target, errors, columnName);
    const size_t rows = text.size();
    auto decimals = makeColumn({Type::Decimal}, rows);
    const Decimal* numbers = decimals->values<Decimal>();
    RowList others = parseShortDecimals(text, decimals->values<Decimal>());
    if (others.size() > rows / 2)
        return parseEachCell(text, target, errors, columnName);

    const auto result = target == Type::Decimal ? decimals : makeColumn({target}, rows);
    std::copy_n(text.nulls(), rows, result->nulls());
    const size_t notShort = others.size();
    for (uint32_t row = 0; target != Type::Decimal && row < rows; ++row) {
        const Decimal& number = numbers[row];
        if (target == Type::Int)
            result->values<int64_t>()[row] = static_cast<int64_t>(number.units);
        else
            result->values<double>()[row] = nearestFloat(number);
        // A zero has a sign as a float.
        if (target == Type::Int ? number.scale != 0 : number.units == 0 && text.texts()[row].starts_with('-'))
            others.push_back(row);
    }
    if (others.empty())
        return result;
    std::ranges::inplace_merge(others, others.begin() + static_cast<ptrdiff_t>(notShort));
    others.erase(std::unique(others.begin(), others.end()), others.end());
    if (others.size() == text.size())
        return parseEachCell(text, target, errors, columnName);
    RowErrors own = errors.alike();
    scatter(*result, *parseEachCell(*take(text, others), target, own, columnName), others);
    errors.addFromTaken(own, others);
    return result;
}

ColumnPtr parsedOnce(const Column& text, Type target, RowErrors& errors, std::string_view columnName) {
    ColumnPtr values = text.parsed();
    if (values && values->type().type == target)
        return values;
    RowErrors own = errors.alike();
    values = parseCells(text, target, own, columnName);
    if (own.empty())
        text.rememberParsed(values);
    errors.addWithContext(own, {});
    return values;
}

ColumnPtr jsonAsText(const Column& json) {
    const ColumnPtr text = mapCells(json, Type::Text, [&](Column& result, size_t row) {
        const std::string_view cell = json.texts()[row];
        if (cell == "null")
            result.setNull(row);
        else if (!cell.starts_with('"'))
            result.texts()[row] = cell;
        else if (cell.find('\\') == std::string_view::npos)
            result.texts()[row] = cell.substr(1, cell.size() - 2);
        else
            result.texts()[row] = result.finishText(writeJsonContent(result.startText(cell.size()), cell));
    });
    // Strings that were split from a cell are read as their file spells them.
    const Spelling& spelling = json.type().spelling;
    return spelling == Spelling() ? text : relabel(*text, {.spelling = spelling});
}

/// Gives each respelled amount its currency back.
void keepCurrencies(Column& numbers, const Column& amounts) {
    for (size_t row = 0; row < numbers.size(); ++row) {
        const std::optional<Amount> amount =
            numbers.isNull(row) ? std::nullopt : splitAmount(amounts.texts()[row]);
        if (amount && !amount->unit.empty() && amount->unit != "%")
            numbers.setText(row, fmt::format("{} {}", numbers.texts()[row], amount->unit));
    }
}

/// Whether every cell has the same value under both.
bool readsTheSame(const Spelling& from, const Spelling& target) {
    return from.decimalMark == target.decimalMark && from.dateOrder == target.dateOrder &&
           from.dateFormat == target.dateFormat && (target.plusIsSign || !from.plusIsSign) &&
           (target.shortYears || !from.shortYears) && (target.americanZones || !from.americanZones);
}

/// The column as text in which each cell that has a value is spelled as `target` reads it.
ColumnPtr respelled(const ColumnPtr& column, const ColumnType& target) {
    RowErrors strays = RowErrors::withoutMessages();
    auto result = relabel(*asText(convert(column, column->type().type, strays)), target);
    if (target.spelling.decimalMark == ',' && isNumber(target.type)) {
        for (std::string_view& cell : std::span(result->texts(), result->size()))
            cell = result->finishText(
                std::replace_copy(cell.begin(), cell.end(), result->startText(cell.size()), '.', ','));
    }
    if (!column->type().spelling.units.empty())
        keepCurrencies(*result, *column);
    if (const RowList rows = strays.rows(); !rows.empty())
        scatter(*result, *take(*column, rows), rows);
    return result;
}

}

ColumnPtr convert(const ColumnPtr& column, Type target, RowErrors& errors, std::string_view columnName) {
    const ColumnType& from = column->type();
    if (target == Type::Text)
        return asText(column);
    if (target == Type::Json && from.type != Type::Text)
        return asJson(column);
    const Type stored = from.storage();
    if (stored == target)
        return column;
    if (stored == Type::Text)
        return parsedOnce(*column, target, errors, columnName);
    if (stored == Type::Int && target == Type::Decimal)
        return mapValues<int64_t, Decimal>(*column, target, [](int64_t value) { return Decimal{value, 0}; });
    if (stored == Type::Int && target == Type::Float)
        return mapValues<int64_t, double>(*column, target,
                                          [](int64_t value) { return static_cast<double>(value); });
    if (stored == Type::Decimal && target == Type::Float)
        return mapValues<Decimal, double>(*column, target, nearestFloat);
    if (stored == Type::Date && target == Type::Timestamp)
        return mapValues<Date, Timestamp>(*column, target,
                                          [](Date date) { return Timestamp{midnightOf(date)}; });
    return parseCells(*asText(column), target, errors, columnName);
}

ColumnPtr widen(const ColumnPtr& column, const ColumnType& target) {
    const ColumnType& from = column->type();
    if (from == target)
        return column;
    if (target.encoding == Encoding::Value) {
        RowErrors none;
        const ColumnPtr values = convert(column, target.type, none);
        // Text carries the spelling by which it is read.
        return target.type == Type::Text && values->type() != target ? relabel(*values, target) : values;
    }
    const bool isKept = from.type == Type::Text ||
                        (from.encoding != Encoding::Value && readsTheSame(from.spelling, target.spelling));
    return isKept ? relabel(*column, target) : respelled(column, target);
}

ColumnPtr asText(const ColumnPtr& column) {
    const ColumnType& from = column->type();
    if (from.encoding != Encoding::Value) {
        auto text = relabel(*column, {Type::Text});
        for (size_t row = 0, size = text->hasNulls() ? text->size() : 0; row < size; ++row) {
            if (text->isNull(row))
                text->texts()[row] = {};
        }
        return text;
    }
    if (from.type == Type::Text)
        return column;
    if (from.type == Type::Json)
        return jsonAsText(*column);
    return visitStorage(from.type, [&]<class T>(std::type_identity<T>) {
        const T* values = column->values<T>();
        return mapCells(*column, Type::Text, [&](Column& result, size_t row) {
            if constexpr (std::is_same_v<T, std::string_view>)
                result.setText(row, hexSpelling(values[row]));
            else
                result.texts()[row] =
                    result.finishText(writeValue(result.startText(maxSpelledSize), values[row]));
        });
    });
}

ColumnPtr asJson(const ColumnPtr& column) {
    const ColumnType& from = column->type();
    if (from.storage() == Type::Json)
        return column;
    const ColumnPtr text = from.encoding == Encoding::Value ? asText(column) : column;
    const bool isAllText = from.spelling.textCells == TextCells::All;
    const bool numbers = isNumber(from.type) && !isAllText;
    return mapCells(*text, Type::Json, [&](Column& result, size_t row) {
        const std::string_view cell = text->texts()[row];
        std::string_view& json = result.texts()[row];
        Decimal number{};
        bool truth = false;
        if (numbers && from.spelling.decimalMark == '.' && isJsonNumber(cell) &&
            (from.spelling.textCells == TextCells::None || !hasBareExponent(cell)))
            json = cell;
        else if (numbers && !staysText(from, cell) && parseDecimal(cell, from.spelling, number))
            json = result.finishText(writeValue(result.startText(maxSpelledSize), number));
        else if (from.type == Type::Bool && !isAllText && isBoolWord(cell) && parseBool(cell, truth))
            json = result.keepText(truth ? "true" : "false");
        else
            json = result.finishText(writeJsonString(result.startText(jsonStringRoom(cell.size())), cell));
    });
}

bool staysText(const ColumnType& type, std::string_view cell) {
    const Spelling& spelling = type.spelling;
    if (type.encoding == Encoding::Value || !isNumber(type.type) || spelling.textCells == TextCells::All)
        return spelling.textCells == TextCells::All;
    if (isCode(cell, spelling) || (spelling.textCells == TextCells::Some && !isJsonNumber(cell)))
        return true;
    const std::optional<Amount> amount = spelling.units.empty() ? std::nullopt : splitAmount(cell);
    return amount && !amount->unit.empty();
}

std::string spell(const Column& column, size_t row) {
    if (column.type().storage() == Type::Text || column.type().storage() == Type::Json)
        return std::string(column.texts()[row]);
    const auto only = static_cast<uint32_t>(row);
    return std::string(asText(take(column, {&only, 1}))->texts()[0]);
}

bool isAmbiguous(std::string_view text, Type target, const Spelling& spelling) {
    if (isTime(target))
        return !parseTime(text, spelling) && isAmbiguousDate(text);
    Decimal number{};
    const bool isOpen = spelling.decimalMark == 0 || spelling.textCells == TextCells::Some;
    return isNumber(target) && isOpen && !parseDecimal(text, spelling, number) &&
           parseDecimal(text, {.grouped = true, .units = spelling.units}, number);
}

std::string describeRow(std::span<const ColumnPtr> columns, size_t row) {
    constexpr size_t mostShown = 12;
    std::string text;
    for (const ColumnPtr& column : columns.first(std::min(columns.size(), mostShown)))
        text += (text.empty() ? "" : ", ") + (column->isNull(row) ? "NULL" : inQuotes(spell(*column, row)));
    return columns.size() > mostShown ? text + ", …" : text;
}

ColumnPtr textCell(std::string_view text) {
    auto cell = makeColumn({Type::Text}, 1);
    cell->setText(0, text);
    return cell;
}

}
