#include "connections/sql/raw_rows.h"

#include "connections/sql/collations.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <QByteArray>

#include <charconv>

namespace rowflow {
namespace {

std::string_view standardDecimal(std::string_view text, Column& cells) {
    while (text.size() > 1 && text[0] == '0' && isDigit(text[1]))
        text.remove_prefix(1);
    // Zeros that a wide scale adds must not push a number past a decimal's digits.
    if (text.size() > Decimal::maxDigits && text.find('.') != std::string_view::npos) {
        for (Decimal value{}; text.ends_with('0') && !parseDecimal(text, {}, value);)
            text.remove_suffix(1);
        text.remove_suffix(text.ends_with('.') ? 1 : 0);
    }
    if (const size_t sign = text.starts_with('-') ? 1 : 0; text.substr(sign).starts_with('.'))
        return cells.keepText(fmt::format("{}0{}", text.substr(0, sign), text.substr(sign)));
    return text;
}

std::string_view standardTimestamp(std::string_view text) {
    constexpr size_t point = 19;
    if (text.size() <= point || text[point] != '.')
        return text;
    text = text.substr(0, text.find_last_not_of('0') + 1);
    return text.substr(0, text.size() == point + 1 ? point : text.size());
}

std::string_view withoutFractionPadding(std::string_view text) {
    if (text.find('.') != std::string_view::npos)
        text = text.substr(0, text.find_last_not_of('0') + 1);
    return text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0));
}

/// Takes an offset such as +01, -03:30 or +00:53:28 off the end of a time, and gives it in microseconds.
int64_t takeOffset(std::string_view& time) {
    constexpr size_t dateSize = 10;
    const size_t sign = time.find_last_of("+-");
    if (sign == std::string_view::npos || sign <= dateSize)
        return 0;
    int64_t seconds = 0;
    for (size_t at = sign + 1, unit = 3600; at + 2 <= time.size(); at += 3, unit /= 60)
        seconds += static_cast<int64_t>(((time[at] - '0') * 10 + (time[at + 1] - '0')) * unit);
    const int64_t micros = seconds * (time[sign] == '-' ? -microsPerSecond : microsPerSecond);
    time = time.substr(0, sign);
    return micros;
}

/// For a time at or past the ends of the years 1 to 9999, where the zone decides whether it is inside them.
std::string distantInstant(std::string_view local, int64_t offset, bool isBeforeOne) {
    int year = 0;
    const char* rest = std::from_chars(local.begin(), local.end(), year).ptr;
    year = isBeforeOne ? 1 - year : year;
    // The calendar repeats every 400 years.
    const int near = 2400 + year % 400;
    const std::optional<ParsedTime> time =
        parseTime(fmt::format("{}{}", near, std::string_view(rest, local.end())), {});
    if (!time)
        return {};
    char text[maxSpelledSize];
    char* end = writeValue(text, Timestamp{time->micros - offset});
    int utcYear = 0;
    std::string afterYear(std::from_chars(text, end, utcYear).ptr, static_cast<const char*>(end));
    utcYear += year - near;
    if (utcYear < 1 || utcYear > 9999)
        return fmt::format("{:04}{}+00{}", utcYear < 1 ? 1 - utcYear : utcYear, afterYear,
                           utcYear < 1 ? " BC" : "");
    std::ranges::replace(afterYear, ' ', 'T');
    return fmt::format("{:04}{}Z", utcYear, afterYear);
}

/// PostgreSQL gives a time with the offset of its own zone. MySQL gives none, and is asked for UTC.
std::string_view standardInstant(std::string_view text, Column& cells) {
    const bool isBeforeOne = text.ends_with(" BC");
    std::string_view local = text.substr(0, text.size() - (isBeforeOne ? 3 : 0));
    const int64_t offset = takeOffset(local);
    const std::optional<ParsedTime> time = isBeforeOne ? std::nullopt : parseTime(local, {});
    if (time && isInCalendar(time->micros - offset))
        return cells.finishText(writeValue(cells.startText(maxSpelledSize), Instant{time->micros - offset}));
    const std::string distant = local == text ? "" : distantInstant(local, offset, isBeforeOne);
    return distant.empty() ? standardTimestamp(text) : cells.keepText(distant);
}

/// `cells` holds the server's texts.
void standardise(Column& cells, const SqlColumn& column) {
    const auto change = [&](auto standard) {
        for (size_t row = 0; row < cells.size(); ++row) {
            if (!cells.isNull(row))
                cells.texts()[row] = standard(cells.texts()[row]);
        }
    };
    if (column.isPadded) {
        change(withoutPadding);
    } else if (column.isUuid) {
        change([&](std::string_view uuid) { return cells.keepText(lowerAscii(uuid)); });
    } else if (column.isHex) {
        change([&](std::string_view hex) {
            const QByteArray digits = QByteArray::fromRawData(hex.data() + 2, std::ssize(hex) - 2);
            return cells.keepText(QByteArray::fromHex(digits).toStdString());
        });
    } else if (column.type == Type::Bool) {
        const std::string_view yes = cells.keepText("true");
        const std::string_view no = cells.keepText("false");
        change([&](std::string_view text) {
            return text == "t" || text == "1" ? yes : text == "f" || text == "0" ? no : text;
        });
    } else if (column.filledDigits > 0) {
        change([&](std::string_view text) {
            return cells.keepText(fmt::format("{:0>{}}", text, column.filledDigits));
        });
    } else if (column.type == Type::Decimal) {
        change([&](std::string_view text) {
            return standardDecimal(column.hasPaddedFraction ? withoutFractionPadding(text) : text, cells);
        });
    } else if (column.clockType) {
        change(withoutFractionPadding);
    } else if (column.type == Type::Timestamp) {
        change(standardTimestamp);
    } else if (column.type == Type::Instant) {
        change([&](std::string_view text) { return standardInstant(text, cells); });
    } else if (column.type == Type::Json) {
        change([&](std::string_view text) { return cells.keepText(Json::parse(text).compact()); });
    }
}

ColumnPtr asFloats(const Column& texts) {
    auto floats = makeColumn({Type::Float}, texts.size());
    for (size_t row = 0; row < texts.size(); ++row) {
        if (texts.isNull(row))
            floats->setNull(row);
        else if (!parseFloat(texts.texts()[row], {}, floats->values<double>()[row]))
            throw RunError("{} is not a number", inQuotes(texts.texts()[row]));
    }
    return floats;
}

void checkUtf8(const Column& texts) {
    for (const std::string_view text : std::span(texts.texts(), texts.size())) {
        if (firstInvalidUtf8(text))
            throw RunError("the text {} is not UTF-8", inQuotes(text));
    }
}

}

Batch decodeRows(RawRows raw, std::span<const CellSource> sources, std::string_view owner) {
    const bool isAllUtf8 = !firstInvalidUtf8(raw.bytes);
    const auto bytes = std::make_shared<std::string>(std::move(raw.bytes.append(textPadding, '\0')));
    const size_t width = raw.width();
    Batch batch{{}, raw.rows};
    for (const auto& [position, column] : sources) {
        auto cells = makeColumn(column->type == Type::Float ? ColumnType() : column->columnType(), raw.rows);
        cells->hold(bytes);
        for (size_t row = 0; row < raw.rows; ++row) {
            const RawRows::Cell cell = raw.cells[row * width + position];
            if (cell.size == RawRows::Cell::null)
                cells->setNull(row);
            else
                cells->texts()[row] = {bytes->data() + cell.start, cell.size};
        }
        try {
            if (!isAllUtf8 && column->type != Type::Bytes)
                checkUtf8(*cells);
            standardise(*cells, *column);
            batch.columns.push_back(column->type == Type::Float ? asFloats(*cells) : cells);
        } catch (const Error& error) {
            throw RunError("{}, column {}: {}. Correct the value, or cast the column in a query.", owner,
                           inQuotes(column->name), error.what());
        }
    }
    return batch;
}

}
