#include "runtime/columns/sort_keys.h"

#include "runtime/columns/convert.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"
#include "runtime/values/json_scan.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"

#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

// The first byte of a value is never 0 or 255, which are NULL's. Each writer takes `flip`, all ones for a
// descending term, and may write up to a word past the end that it gives.

namespace rowflow {
namespace {

constexpr size_t wordSize = 8;
constexpr size_t mostFixedSize = 3 * wordSize + 1;
constexpr uint64_t topBit = uint64_t{1} << 63;

char* putWord(char* out, uint64_t word, size_t bytes = wordSize) {
    boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(out), word);
    return out + bytes;
}

char* putTag(char* out, uint8_t tag, uint64_t flip) {
    *out = static_cast<char>(tag ^ flip);
    return out + 1;
}

/// UTF-8 has no byte above 244, so all can move up by two, which leaves 1 to end the text.
char* putKey(char* out, std::string_view text, uint64_t flip) {
    for (size_t at = 0; at < text.size(); at += wordSize) {
        const uint64_t word =
            boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(text.data() + at));
        boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(out + at),
                                        (word + 0x0202020202020202) ^ flip);
    }
    return putTag(out + text.size(), 1, flip);
}

/// One word holds the sign, the place of the first digit, 16 digits and whether there are more.
char* putKey(char* out, const Decimal& number, uint64_t flip) {
    constexpr int headDigits = 16;
    if (number.units == 0)
        return putWord(out, topBit ^ flip);
    const Int128 magnitude = number.units < 0 ? -number.units : number.units;
    int digits = 0;
    uint64_t head = 0;
    Int128 tail = 0;
    if (magnitude < powersOfTen[headDigits]) [[likely]] {
        const auto narrow = static_cast<uint64_t>(magnitude);
        digits = static_cast<int>(std::bit_width(narrow) * 1233 >> 12);
        digits += narrow >= static_cast<uint64_t>(powersOfTen[digits]) ? 1 : 0;
        head = narrow * static_cast<uint64_t>(powersOfTen[headDigits - digits]);
    } else {
        digits = decimals::digitCount(number);
        head = static_cast<uint64_t>(magnitude / powersOfTen[digits - headDigits]);
        tail = magnitude % powersOfTen[digits - headDigits] * powersOfTen[Decimal::maxDigits - digits];
    }
    const int place = digits - number.scale + Decimal::maxScale + 1;
    flip ^= number.units < 0 ? ~uint64_t{0} : 0;
    out =
        putWord(out, (topBit | static_cast<uint64_t>(place) << 56 | head << 1 | (tail != 0 ? 1 : 0)) ^ flip);
    if (tail == 0)
        return out;
    return putWord(putWord(out, static_cast<uint64_t>(tail >> 64) ^ flip),
                   static_cast<uint64_t>(tail) ^ flip);
}

char* putKey(char* out, int64_t number, uint64_t flip) {
    return putKey(out, Decimal{number, 0}, flip);
}

char* putKey(char* out, bool truth, uint64_t flip) {
    return putTag(out, truth ? 2 : 1, flip);
}

char* putKey(char* out, double number, uint64_t flip) {
    const uint64_t bits = std::isnan(number) ? ~topBit : std::bit_cast<uint64_t>(number == 0 ? 0.0 : number);
    return putWord(putTag(out, 1, flip), ((bits & topBit) != 0 ? ~bits : bits | topBit) ^ flip);
}

char* putKey(char* out, Date date, uint64_t flip) {
    return putWord(out, ((static_cast<uint64_t>(date.days) << 32) + topBit) ^ flip, 4);
}

/// The years up to 9999 leave the top bits free, so the first byte stays near the middle.
template <class Time>
requires requires(Time time) {
    time.micros;
}
char* putKey(char* out, const Time& time, uint64_t flip) {
    return putWord(out, (static_cast<uint64_t>(time.micros) + topBit) ^ flip);
}

char* putKey(char* out, const Interval& duration, uint64_t flip) {
    return putKey(out, Decimal{nominalMicros(duration), 0}, flip);
}

/// In the order of `compareByLooks`.
char* putKeyByLooks(char* out, std::string_view text, const Spelling& spelling, uint64_t flip) {
    const Look look = lookOf(text, spelling);
    out = putTag(out, look.kind + 1, flip);
    return look.kind < Look::Text ? putKey(out, look.value, flip) : putKey(out, text, flip);
}

/// In the order of `compareJson`.
char* putJsonKey(char* out, std::string_view json, uint64_t flip) {
    if (Decimal number{}; isJsonNumber(json) && parseDecimal(json, {}, number))
        return putKey(putTag(out, 1, flip), number, flip);
    std::string buffer;
    std::string content(jsonContent(json, buffer));
    const size_t size = content.size();
    content.resize(size + wordSize);
    return putKey(putTag(out, 2, flip), std::string_view(content.data(), size), flip);
}

}

ColumnPtr sortKeys(std::span<const SortTerm> terms, size_t rows) {
    std::vector<ColumnPtr> columns;
    std::vector<size_t> sizes(rows, wordSize);
    for (const SortTerm& term : terms) {
        // In hexadecimal, bytes keep their order and are UTF-8.
        const Column& column = *columns.emplace_back(
            term.values->type().storage() == Type::Bytes ? asText(term.values) : term.values);
        const Type type = column.type().storage();
        for (size_t row = 0; row < rows; ++row)
            sizes[row] += (isStoredAsView(type) ? column.texts()[row].size() + 1 : 0) +
                          (type == Type::Text && !column.type().sample.looksOrdered ? 0 : mostFixedSize);
    }
    auto keys = makeColumn({Type::Bytes}, rows);
    size_t total = 0;
    for (const size_t size : sizes)
        total += size;
    const std::shared_ptr<char[]> memory = allocateText(total);
    keys->hold(memory);
    std::vector<char*> cursors(rows);
    for (size_t row = 0, at = 0; row < rows; at += sizes[row++])
        keys->texts()[row] = {cursors[row] = memory.get() + at, 0};

    for (size_t index = 0; index < terms.size(); ++index) {
        const Column& column = *columns[index];
        const uint64_t flip = terms[index].descending ? ~uint64_t{0} : 0;
        const uint8_t nullTag = terms[index].nullsFirst ? 0 : 255;
        const bool isJson = column.type().storage() == Type::Json;
        if (column.type().sample.looksOrdered) {
            for (size_t row = 0; row < rows; ++row)
                cursors[row] = column.isNull(row) ? putTag(cursors[row], nullTag, 0)
                                                  : putKeyByLooks(cursors[row], column.texts()[row],
                                                                  column.type().spelling, flip);
            continue;
        }
        visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) {
            const T* values = column.values<T>();
            const bool* nulls = column.nulls();
            for (size_t row = 0; row < rows; ++row) {
                cursors[row] = nulls[row] ? putTag(cursors[row], nullTag, 0)
                               : isJson   ? putJsonKey(cursors[row], column.texts()[row], flip)
                                          : putKey(cursors[row], values[row], flip);
            }
        });
    }
    for (size_t row = 0; row < rows; ++row)
        keys->texts()[row] = {keys->texts()[row].data(), cursors[row]};
    return keys;
}

}
