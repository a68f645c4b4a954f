#include "connections/sql/sent_values.h"

#include "connections/sql/collations.h"
#include "connections/sql/write_checks.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QRegularExpression>
#include <QString>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace rowflow {
namespace {

using Sent = std::optional<std::string>;

template <class Value>
std::string spelled(Value value) {
    char text[maxSpelledSize];
    return {text, writeValue(text, value)};
}

bool holdsCharacters(const SqlColumn& column, std::string_view text) {
    if (!column.holdsNul && text.find('\0') != std::string_view::npos)
        return false;
    const auto isHeld = [&](char32_t c) { return c <= column.lastCharacter; };
    return column.lastCharacter >= QChar::LastValidCodePoint ||
           std::ranges::all_of(QString::fromUtf8(text).toStdU32String(), isHeld);
}

size_t countCharacters(std::string_view text) {
    return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

/// The float that a column of four bytes gives back for `value`. None outside its range.
std::optional<double> throughSingle(double value) {
    const auto single = static_cast<float>(value);
    if (std::isfinite(value) && (std::isinf(single) || (single == 0 && value != 0)))
        return std::nullopt;
    char text[maxSpelledSize];
    std::from_chars(text, std::to_chars(text, std::end(text), single, std::chars_format::scientific).ptr,
                    value);
    return value;
}

Sent sentTimeKey(const ParsedTime& time, Type type, const Dialect& dialect) {
    const Date date = dateOf(time.micros);
    if (time.hasZone != (type == Type::Instant) || (type == Type::Date && midnightOf(date) != time.micros))
        return std::nullopt;
    return type == Type::Date ? spelled(date) : sentTime(time.micros, type, dialect);
}

Sent sentBytesKey(std::string_view key) {
    const QByteArray digits =
        QByteArray::fromStdString(std::string(key.substr(std::min<size_t>(2, key.size()))));
    return key.starts_with("\\x") ? Sent(QByteArray::fromHex(digits).toStdString()) : std::nullopt;
}

bool fitsScale(std::string_view text, int scale) {
    const size_t point = text.find('.');
    const size_t last = text.find_last_of("123456789");
    if (last == std::string_view::npos)
        return true;
    if (point != std::string_view::npos && last > point)
        return static_cast<int>(last - point) <= scale;
    return static_cast<int>(std::min(point, text.size()) - last - 1) >= -scale;
}

/// Whether `original` is still the same number once the column holds it as `value`.
bool fitsFloat(double value, std::string_view original, const Spelling& spelling, const SqlColumn& column) {
    if (column.isSingle && !std::isnan(value) && throughSingle(value) != value &&
        static_cast<float>(value) != value)
        return false;
    Decimal before{};
    Decimal after{};
    if (!parseDecimal(original, spelling, before) || !parseDecimal(spelled(value), {}, after))
        return true;
    return spelled(withoutTrailingZeros(before)) == spelled(withoutTrailingZeros(after)) &&
           (!column.scale || fitsScale(spelled(after), *column.scale));
}

/// For a time that is text to Rowflow, where more may follow the seconds.
bool fitsSeconds(std::string_view text, int scale) {
    const size_t point = text.rfind('.');
    return point == std::string_view::npos ||
           fitsScale(text.substr(point, text.find_first_not_of("0123456789", point + 1) - point), scale);
}

bool isLabel(std::string_view text, const SqlColumn& column) {
    if (column.labels.empty() || std::ranges::binary_search(column.labels, text))
        return true;
    // The catalogue shows a character outside the basic plane as a question mark.
    std::u32string characters = QString::fromUtf8(text).toStdU32String();
    std::ranges::replace_if(characters, QChar::requiresSurrogates, U'?');
    return std::ranges::binary_search(column.labels, QString::fromStdU32String(characters).toStdString());
}

bool areLabels(std::string_view text, const SqlColumn& column) {
    const size_t comma = text.find(',');
    return isLabel(text.substr(0, comma), column) &&
           (comma == std::string_view::npos || areLabels(text.substr(comma + 1), column));
}

/// Whether it starts as 9:30 does, and has only these other characters.
bool startsAsClock(std::string_view text, std::string_view others) {
    const size_t colon = text.find_first_not_of("0123456789");
    return colon > 0 && colon < text.size() && text[colon] == ':' && std::ranges::all_of(text, [&](char c) {
               return isDigit(c) || others.find(c) != std::string_view::npos;
           });
}

/// Why the server would make something else of the text, or nothing.
std::string wrongShape(std::string_view text, const SqlColumn& column) {
    static const QRegularExpression withZone(R"(^\d+:[\d:.]+ ?([AP]M ?)?([-+]\d|Z$|UTC$))",
                                             QRegularExpression::CaseInsensitiveOption);
    switch (column.shape) {
    case SqlColumn::Shape::TimeOfDay:
        // PostgreSQL would drop a date or a zone.
        return startsAsClock(trimAscii(text), ":. AaPpMm")
                   ? ""
                   : "is not just a time of day. Write it as 09:30:00";
    case SqlColumn::Shape::TimeWithZone:
        return withZone.match(QString::fromUtf8(text)).hasMatch()
                   ? ""
                   : "is not a time of day with an offset. Write it as 09:30:00+02";
    case SqlColumn::Shape::Duration:
        // MySQL would read 930 as nine and a half minutes.
        text = trimAscii(text);
        return startsAsClock(text.substr(text.starts_with('-') ? 1 : 0), ":.")
                   ? ""
                   : "is not just a time. Write it as 09:30:00";
    case SqlColumn::Shape::Year:
        return text == "0" || (text.size() == 4 && text > "1900")
                   ? ""
                   : "is outside the table's range of 1901 to 2155. Widen that column";
    case SqlColumn::Shape::Label:
    case SqlColumn::Shape::LabelSet:
        // MySQL would take a number for the position of a label.
        if (column.shape == SqlColumn::Shape::Label ? isLabel(text, column)
                                                    : text.empty() || areLabels(text, column))
            return {};
        return "is not one of that column's labels. Correct it, or add the label";
    default:
        return {};
    }
}

/// Whether it is an amount with a currency, in the server's own spelling and with no more than its digits.
bool isServersMoney(std::string_view text, const SqlColumn& column) {
    size_t first = text.find_first_of("0123456789");
    if (first == std::string_view::npos)
        return false;
    first -= first > 0 && text[first - 1] == column.moneyMark ? 1 : 0;
    const std::string_view number = text.substr(first, text.find_last_of("0123456789") + 1 - first);
    Decimal value{};
    return text.find_first_not_of("0123456789+-.,' ") != std::string_view::npos &&
           parseDecimal(number, {column.moneyMark, true}, value) &&
           fitsScale(spelled(value), column.scale.value_or(0));
}

/// The column would show the server's currency in place of the cell's own.
void refuseOtherCurrencies(const ColumnPtr& cells, const SqlColumn& column, RowErrors& errors) {
    const ColumnPtr texts = asText(cells);
    for (size_t row = 0; row < texts->size(); ++row) {
        const std::optional<Amount> amount = splitAmount(texts->texts()[row]);
        if (amount && hasAmountUnit(*amount) && !fitsUnits(*amount, column.moneyUnit))
            errors.add(row,
                       fmt::format("{} in column {} is not in {}, the currency of the server's money. Make "
                                   "that column numeric, or send the bare number with TO_NUMBER.",
                                   inQuotes(texts->texts()[row]), inQuotes(column.name), column.moneyUnit));
    }
}

/// What a database gave in place of a value, such as NaN or a zero date, may go back into one.
bool isHeldAsItIs(std::string_view text, const ColumnType& from, const SqlColumn& column,
                  const Dialect& dialect) {
    if (column.moneyMark != 0)
        return isServersMoney(text, column);
    return from.isSpelledAsDeclared() && dialect.holdsOddValue(column.type, text) &&
           fitsScale(text,
                     column.scale.value_or(column.type == Type::Bool ? 0 : std::numeric_limits<int>::max()));
}

/// Times of day and durations as a server reads them. What has no such value stays as it is, for the checks
/// of the column's shape and then the server to judge.
ColumnPtr standardClocks(const ColumnPtr& cells, const SqlColumn& column) {
    RowErrors strays = RowErrors::withoutMessages();
    const ColumnPtr values = convert(cells, cells->type().type, strays);
    const auto texts = relabel(*asText(cells), {Type::Text});
    for (size_t row = 0; row < texts->size(); ++row) {
        if (values->isNull(row))
            continue;
        if (values->type().type == Type::Time) {
            texts->setText(row, spelled(values->values<TimeOfDay>()[row]));
            continue;
        }
        Interval duration = values->values<Interval>()[row];
        // MySQL counts only hours, and a month has no number of those.
        if (column.shape == SqlColumn::Shape::Duration && duration.months == 0)
            duration = asHours(duration);
        texts->setText(row, spelled(duration));
    }
    return texts;
}

/// Why the column cannot keep a value in the standard spelling, or nothing.
std::string misfit(std::string_view text, const SqlColumn& column) {
    if (column.shape != SqlColumn::Shape::Any) {
        if (std::string problem = wrongShape(text, column); !problem.empty())
            return problem;
    }
    if (column.scale && column.type != Type::Float &&
        !(column.type == Type::Decimal ? fitsScale : fitsSeconds)(text, *column.scale))
        return "has more digits than the table's column keeps. Round it, or widen that column";
    if (column.type == Type::Int &&
        (column.most < std::numeric_limits<int64_t>::max() || column.least == 0)) {
        int64_t value = 0;
        std::from_chars(text.begin(), text.end(), value);
        if (value < column.least || value > column.most)
            return fmt::format("is outside the table's range of {} to {}. Widen that column", column.least,
                               column.most);
    }
    if (column.type == Type::Bytes && column.length && text.size() != *column.length)
        return fmt::format("does not have the table's {} bytes. Make that column VARBINARY", *column.length);
    if (column.type != Type::Text)
        return {};
    if (column.length && text.size() > *column.length &&
        countCharacters(column.isPadded ? withoutPadding(text) : text) > *column.length)
        return fmt::format("is longer than the table's {} characters. Shorten it, or widen that column",
                           *column.length);
    if (!holdsCharacters(column, text))
        return "has a character that the table cannot store. Remove it with REPLACE";
    return {};
}

}

std::string sentTime(int64_t micros, Type type, const Dialect& dialect) {
    return spelled(Timestamp{micros}) + (type == Type::Instant ? dialect.utcSuffix : "");
}

std::optional<std::string> sentKey(std::string_view key, const SqlColumn& column, const Dialect& dialect) {
    Decimal number{};
    switch (column.type) {
    case Type::Int: {
        int64_t value = 0;
        const auto [end, failure] = std::from_chars(key.begin(), key.end(), value);
        const bool isHeld =
            failure == std::errc() && end == key.end() && value >= column.least && value <= column.most;
        return isHeld ? Sent(key) : std::nullopt;
    }
    case Type::Decimal:
        if (parseDecimal(key, {}, number))
            return spelled(number);
        break;
    case Type::Float: {
        double value = 0;
        const bool isHeld = parseFloat(key, {}, value) && (!column.isSingle || throughSingle(value));
        return isHeld ? Sent(spelled(value)) : std::nullopt;
    }
    case Type::Bool:
        if (isBoolWord(key))
            return key == "true" ? "1" : "0";
        break;
    case Type::Bytes:
        return sentBytesKey(key);
    case Type::Text:
        return (column.isUuid ? isStandardUuid(key) : holdsCharacters(column, key)) ? Sent(key)
                                                                                    : std::nullopt;
    default:
        if (const std::optional<ParsedTime> time = parseTime(key, {}))
            return sentTimeKey(*time, column.type, dialect);
    }
    return dialect.holdsOddValue(column.type, key) ? Sent(key) : std::nullopt;
}

ColumnPtr sentCells(const ColumnPtr& cells, const SqlColumn& column, const Dialect& dialect,
                    RowErrors& errors, int64_t zoneOffset) {
    // Over ODBC, MySQL's BOOLEAN shows as the TINYINT that it is.
    if (cells->type().type == Type::Bool && column.type == Type::Int)
        return sentCells(cells, {column.name, Type::Bool}, dialect, errors);
    if (column.clockType && isClock(cells->type().type))
        return sentCells(standardClocks(cells, column), column, dialect, errors);
    RowErrors unconverted;
    if (isNumber(column.type))
        refuseCodes(cells, column.name, errors);
    if (!column.moneyUnit.empty())
        refuseOtherCurrencies(cells, column, errors);
    // To a column of times or uuids, NA is still no value.
    const bool takesWords = column.type == Type::Text && column.isString;
    const ColumnPtr values =
        takesWords ? asWrittenText(cells) : convertForTable(cells, column.type, unconverted, column.name);
    const ColumnPtr texts = isStoredAsView(column.type) ? values : asText(values);
    const ColumnPtr originals = column.type == Type::Float ? asText(cells) : nullptr;
    const auto sent = relabel(*texts, {Type::Text});
    for (size_t row = 0; row < sent->size(); ++row) {
        std::string_view& text = sent->texts()[row];
        if (sent->isNull(row))
            continue;
        std::string problem = misfit(text, column);
        if (originals && !fitsFloat(values->values<double>()[row], originals->texts()[row],
                                    cells->type().spelling, column))
            problem = "has more digits than the table's float keeps. Round it, or make that column a decimal";
        if (!problem.empty()) {
            errors.add(row, fmt::format("{} in column {} {}.", inQuotes(spell(*cells, row)),
                                        inQuotes(column.name), problem));
        } else if (column.type == Type::Decimal && column.scale) {
            // MySQL remarks on cutting even zeros.
            const size_t kept = std::max(*column.scale, 0);
            text.remove_suffix(std::max(fractionSize(text), kept) - kept);
            text.remove_suffix(text.ends_with('.') ? 1 : 0);
            if (column.moneyMark != 0)
                text = sent->finishText(
                    std::ranges::replace_copy(text, sent->startText(text.size()), '.', column.moneyMark).out);
        } else if (column.type == Type::Bool) {
            sent->setText(row, text == "true" ? "1" : "0");
        } else if (column.type == Type::Instant) {
            sent->setText(row,
                          sentTime(values->values<Instant>()[row].micros + zoneOffset, column.type, dialect));
        }
    }
    for (RowError& error : unconverted.inRowOrder()) {
        const std::string odd = spell(*cells, error.row);
        if (isHeldAsItIs(odd, cells->type(), column, dialect)) {
            sent->setText(error.row, odd);
            sent->nulls()[error.row] = false;
        } else {
            errors.add(error.row, std::move(error.message));
        }
    }
    return sent;
}

size_t fractionSize(std::string_view number) {
    const size_t point = number.find('.');
    return point == std::string_view::npos ? 0 : number.size() - point - 1;
}

}
