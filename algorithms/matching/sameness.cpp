#include "algorithms/matching/sameness.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace rowflow {
namespace {

constexpr size_t npos = std::string_view::npos;

bool isAllDigits(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) { return isDigit(c); });
}

/// The top bit of each of the first `count` bytes, from 1 to 8, that is no digit. Reads into the padding.
[[gnu::always_inline]] inline uint64_t nonDigitsIn(const char* text, size_t count) {
    constexpr uint64_t everyByte = 0x0101010101010101;
    const uint64_t word =
        boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(text)) ^ everyByte * '0';
    return (((word & everyByte * 0x7F) + everyByte * (0x80 - 10)) | word) &
           everyByte * 0x80 >> (64 - 8 * count);
}

/// How much of a plain number such as -12.50 is its canonical text, or 0 for any other cell.
[[gnu::always_inline]] inline size_t plainNumberSize(std::string_view cell, bool readsPoints) {
    if (cell.size() - 1 >= Decimal::maxDigits) [[unlikely]]
        return 0;
    const size_t first = cell[0] == '-' ? 1 : 0;
    size_t point = npos;
    for (size_t at = first; at < cell.size(); at += 8) {
        const uint64_t others = nonDigitsIn(cell.data() + at, std::min<size_t>(8, cell.size() - at));
        if (others == 0)
            continue;
        if (point != npos || (others & (others - 1)) != 0)
            return 0;
        point = at + std::countr_zero(others) / 8;
    }
    if (point == npos)
        return cell.size() > first && (cell[first] != '0' || cell.size() == 1) ? cell.size() : 0;
    if (!readsPoints || cell[point] != '.' || point == first || (cell[first] == '0' && point > first + 1))
        return 0;
    size_t size = cell.size();
    while (cell[size - 1] == '0')
        --size;
    size -= size == point + 1 ? 1 : 0;
    return size == 2 && first == 1 && cell[1] == '0' ? 0 : size;
}

/// Whether the cell is already the canonical text of a time, if it is a time at all.
bool hasStandardTimeShape(std::string_view cell) {
    if (cell.size() < 10 || cell[4] != '-' || cell[7] != '-')
        return false;
    if (cell.size() == 10)
        return isDigit(cell[0]) && isDigit(cell[9]);
    const bool isLocal = cell.size() == 19 && cell[10] == ' ' && !cell.ends_with("00:00:00");
    const bool isUtc = cell.size() == 20 && cell[10] == 'T' && cell[19] == 'Z';
    return (isLocal || isUtc) && cell[13] == ':' && cell[16] == ':' && cell[17] < '6' && isDigit(cell[18]) &&
           (cell[11] != '2' || cell[12] < '4');
}

char* writeTime(char* out, const ParsedTime& time) {
    if (time.hasZone)
        return writeValue(out, Instant{time.micros});
    const Date date = dateOf(time.micros);
    return midnightOf(date) == time.micros ? writeValue(out, date) : writeValue(out, Timestamp{time.micros});
}

/// For a number that is not written as its `canonical` text. Signs, currencies and grouping make no codes.
bool isSpelledLikeCode(std::string_view cell, std::string_view canonical) {
    cell = trimAscii(cell);
    const size_t mark = cell.find_first_of(".eE");
    return mark != npos && isAllDigits(cell.substr(0, mark)) && isAllDigits(cell.substr(mark + 1)) &&
           (cell[mark] != '.' || (cell.back() == '0' && canonical.find('.') != npos));
}

/// 1 day and 24:00:00 are one duration.
ColumnPtr inHours(const Column& durations) {
    auto result = relabel(durations, durations.type());
    for (Interval& duration : std::span(result->values<Interval>(), result->size()))
        duration = asHours(duration);
    return result;
}

/// Rewrites the cells of one column. It makes no copy until a cell needs a change.
class Canonicaliser {
public:
    Canonicaliser(const ColumnPtr& cells, Type type)
        : cells_(cells->type().storage() == Type::Text ? cells : asText(cells)), type_(type),
          spelling_(cells_->type().spelling), notesCodes_(mayHoldCodes(cells_->type())) {}

    /// Gives the rows that have no value. With `trustsShapes`, a stray that looks canonical is not among
    /// them.
    RowList rewriteValues(bool zerosMakeCodes, bool trustsShapes) {
        if (type_ == Type::Timestamp)
            return rewriteTimes(trustsShapes && spelling_.dateFormat.empty());
        const RowList rows = type_ == Type::Decimal ? shortenPlainNumbers() : rowsToConvert();
        return rows.empty() ? rows : convertRows(rows, zerosMakeCodes);
    }

    /// A stray is the same only as another with this text.
    void setStray(uint32_t row, std::string_view text) {
        char* out = changed().startText(text.size() + 1);
        *out = strayMark;
        changed_->texts()[row] = changed_->finishText(std::ranges::copy(text, out + 1).out);
    }

    const Column& cells() const { return *cells_; }

    CanonicalCells finish() { return {changed_ ? changed_ : cells_, std::move(codeRows_)}; }

private:
    Column& changed() {
        if (!changed_)
            changed_ = relabel(*cells_, {Type::Text});
        return *changed_;
    }

    /// Gives the rows that are not plain.
    RowList shortenPlainNumbers() {
        const std::string_view* texts = cells_->texts();
        const bool readsPoints = spelling_.decimalMark == '.';
        RowList others;
        for (uint32_t row = 0, rows = static_cast<uint32_t>(cells_->size()); row < rows; ++row) {
            const std::string_view cell = texts[row];
            const size_t size = plainNumberSize(cell, readsPoints);
            if (size == cell.size() && size > 0) [[likely]]
                continue;
            if (cells_->isNull(row))
                continue;
            if (size == 0) {
                others.push_back(row);
                continue;
            }
            changed().texts()[row] = cell.substr(0, size);
            if (notesCodes_ && cell[0] != '-' && cell[size] != '.')
                codeRows_.push_back(row);
        }
        return others;
    }

    RowList rowsToConvert() const {
        RowList rows;
        for (uint32_t row = 0; row < cells_->size(); ++row) {
            const std::string_view cell = cells_->texts()[row];
            if (!cells_->isNull(row) && !(type_ == Type::Bool && (cell == "true" || cell == "false")))
                rows.push_back(row);
        }
        return rows;
    }

    RowList convertRows(const RowList& rows, bool zerosMakeCodes) {
        ColumnType read = cells_->type();
        read.encoding = Encoding::Spelled;
        read.sample.isGuess = zerosMakeCodes;
        RowErrors failures = RowErrors::withoutMessages();
        const ColumnPtr values = convert(relabel(*take(*cells_, rows), read), type_, failures);
        const ColumnPtr texts =
            type_ == Type::Decimal ? nullptr : asText(type_ == Type::Interval ? inHours(*values) : values);
        Column& result = changed();
        RowList strays;
        for (size_t index = 0; index < rows.size(); ++index) {
            const uint32_t row = rows[index];
            if (values->isNull(index)) {
                strays.push_back(row);
            } else if (texts) {
                result.setText(row, texts->texts()[index]);
            } else {
                result.texts()[row] =
                    result.finishText(writeValue(result.startText(maxSpelledSize),
                                                 withoutTrailingZeros(values->values<Decimal>()[index])));
                if (notesCodes_ && isSpelledLikeCode(cells_->texts()[row], result.texts()[row]))
                    codeRows_.push_back(row);
            }
        }
        return strays;
    }

    RowList rewriteTimes(bool trustsShapes) {
        const std::string_view* texts = cells_->texts();
        RowList strays;
        for (uint32_t row = 0, rows = static_cast<uint32_t>(cells_->size()); row < rows; ++row) {
            if ((trustsShapes && hasStandardTimeShape(texts[row])) || cells_->isNull(row))
                continue;
            if (const std::optional<ParsedTime> time = parseTime(texts[row], spelling_)) {
                Column& result = changed();
                result.texts()[row] = result.finishText(writeTime(result.startText(maxSpelledSize), *time));
            } else {
                strays.push_back(row);
            }
        }
        return strays;
    }

    ColumnPtr cells_;
    Type type_;
    const Spelling& spelling_;
    bool notesCodes_;
    std::shared_ptr<Column> changed_;
    RowList codeRows_;
};

/// One text for the spellings of what has no exact value: a float past a decimal's range, or a date whose
/// order is open. `room` has `maxSpelledSize` bytes.
std::string_view strayInGroup(std::string_view cell, const ColumnType& type, char* room) {
    if (double value = 0; type.type == Type::Float && parseFloat(cell, type.spelling, value))
        return {room, writeValue(room, value)};
    if (!isTime(type.type))
        return cell;
    // Either order would do, since it is the same for all cells.
    Spelling spelling = type.spelling;
    spelling.dateOrder = DateOrder::DayFirst;
    const std::optional<ParsedTime> time = parseTime(cell, spelling);
    return time ? std::string_view(room, writeTime(room, *time)) : cell;
}

}

bool mayHoldCodes(const ColumnType& type) {
    return type.sample.isGuess && isNumber(type.type) && !type.sample.isQuantity;
}

CanonicalCells canonicalForKeys(const ColumnPtr& cells, Type type, bool zerosMakeCodes, std::string_view name,
                                RowErrors& errors) {
    Canonicaliser column(cells, type);
    for (const uint32_t row : column.rewriteValues(zerosMakeCodes, false)) {
        const std::string_view cell = column.cells().texts()[row];
        if (isAmbiguous(cell, type, column.cells().type().spelling)) {
            RowErrors ambiguity;
            convert(take(column.cells(), {&row, 1}), type, ambiguity, name);
            errors.addFromTaken(ambiguity, {&row, 1});
        }
        column.setStray(row, cell);
    }
    return column.finish();
}

CanonicalCells canonicalForGroups(const ColumnPtr& cells) {
    const ColumnType& type = cells->type();
    if (comparedType(type.type) == Type::Text)
        return {cells};
    Canonicaliser column(cells, comparedType(type.type));
    char room[maxSpelledSize];
    for (const uint32_t row : column.rewriteValues(type.sample.isGuess, true))
        column.setStray(row, strayInGroup(cells->texts()[row], type, room));
    return column.finish();
}

bool isCutId(std::string_view text) {
    // Spreadsheets turn to an exponent at twelve digits, and no id has more than forty.
    constexpr size_t leastExponent = 11;
    constexpr size_t mostExponent = 39;
    if (text.size() < 5 || !isDigit(text[0]) || text[0] == '0')
        return false;
    const std::string_view ending = text.substr(text.size() - 4);
    const std::string_view fraction = text.substr(1, text.size() - 5);
    if (lowerAscii(ending[0]) != 'e' || ending[1] != '+' || !isAllDigits(ending.substr(2)))
        return false;
    if (!fraction.empty() && ((fraction[0] != '.' && fraction[0] != ',') || !isAllDigits(fraction.substr(1))))
        return false;
    const size_t exponent = (ending[2] - '0') * 10 + (ending[3] - '0');
    return exponent >= leastExponent && exponent <= mostExponent && fraction.size() <= exponent;
}

RowList rowsWithCutIds(const Column& cells) {
    RowList rows;
    if (cells.type().type != Type::Text && !mayHoldCodes(cells.type()))
        return rows;
    const std::string_view* texts = cells.texts();
    for (uint32_t row = 0, size = static_cast<uint32_t>(cells.size()); row < size; ++row) {
        // Choosing an address needs no branch on the length.
        const std::string_view cell = texts[row];
        const char* sign = cell.size() >= 5 ? cell.data() + cell.size() - 3 : "";
        if (*sign == '+' && !cells.isNull(row) && isCutId(cell)) [[unlikely]]
            rows.push_back(row);
    }
    return rows;
}

std::string whyNoKey(std::string_view cutId, std::string_view name) {
    return fmt::format(
        "{} in {} looks like an id whose last digits a spreadsheet has cut off, so it is no key. "
        "Export the column again as text. If it holds numbers, make it \"decimal\" with "
        "\"types\" on its reader or connection.",
        inQuotes(cutId), inQuotes(name));
}

void refuseCutIds(const Column& cells, std::string_view name, RowErrors& errors) {
    for (const uint32_t row : rowsWithCutIds(cells))
        errors.add(row, whyNoKey(cells.texts()[row], name));
}

}
