// Highway compiles this file once for each instruction set, and picks the best at run time.

#include "connections/formats/csv/csv_format.h"

#include "connections/formats/csv/spreadsheet_formula.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/prefetch.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connections/formats/csv/csv_format.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<uint8_t, 32>;

/// A bit for each lane that is set, among the first `count`, which is at most 32.
template <class Mask>
HWY_INLINE uint64_t bitsOf(Mask mask, size_t count) {
    uint64_t bits = 0;
    hn::StoreMaskBits(Tag(), mask, reinterpret_cast<uint8_t*>(&bits));
    return bits & ((uint64_t{1} << count) - 1);
}

/// Copies a whole vector, which may reach past the end of the text.
HWY_INLINE auto copyVector(const char* from, char* to) {
    const auto bytes = hn::LoadU(Tag(), reinterpret_cast<const uint8_t*>(from));
    hn::StoreU(bytes, Tag(), reinterpret_cast<uint8_t*>(to));
    return bytes;
}

/// The lanes that hold the separator or a byte of the table. Each of those sits at the index of its own low
/// four bits, so one shuffle finds them all.
HWY_INLINE auto holdingAny(hn::Vec<Tag> bytes, const uint8_t* byLowBits, hn::Vec<Tag> separators) {
    const auto candidates =
        hn::TableLookupBytes(hn::LoadDup128(Tag(), byLowBits), hn::And(bytes, hn::Set(Tag(), 0x0F)));
    return hn::Or(hn::Eq(bytes, candidates), hn::Eq(bytes, separators));
}

HWY_INLINE auto needingQuotes(hn::Vec<Tag> bytes, hn::Vec<Tag> separators) {
    HWY_ALIGN static constexpr uint8_t table[16] = {1, 0, '"', 0, 0, 0, 0, 0, 0, 0, '\n', 0, 0, '\r', 0, 0};
    return holdingAny(bytes, table, separators);
}

/// The same shuffle also finds the bytes without which no text is a formula, so other cells pay nothing for
/// that.
HWY_INLINE auto needingCare(hn::Vec<Tag> bytes, hn::Vec<Tag> separators) {
    HWY_ALIGN static constexpr uint8_t table[16] = {1,   '!', '"',  '#', 0,   0,    0, 0,
                                                    '(', 0,   '\n', 0,   '|', '\r', 0, 0};
    const auto lanes = holdingAny(bytes, table, separators);
#if HWY_TARGET == HWY_SCALAR
    return lanes;
#else
    // \N and NULL need quotes, or they are read back as NULL. No UTF-8 text has the filling bytes.
    HWY_ALIGN static constexpr uint8_t nullPairs[16] = {'\\', 'N', 'L', 'L', 255, 255, 255, 255,
                                                        255,  255, 255, 255, 255, 255, 255, 255};
    const hn::Repartition<uint16_t, Tag> pairs;
    const auto isNull =
        hn::Eq(hn::BitCast(pairs, bytes), hn::BitCast(pairs, hn::LoadDup128(Tag(), nullPairs)));
    return hn::Or(lanes, hn::MaskFromVec(hn::BitCast(Tag(), hn::VecFromMask(pairs, isNull))));
#endif
}

HWY_INLINE char* writeQuoted(char* out, std::string_view text) {
    *out++ = '"';
    while (!text.empty()) {
        const size_t count = std::min(text.size(), hn::Lanes(Tag()));
        const uint64_t quotes = bitsOf(hn::Eq(copyVector(text.data(), out), hn::Set(Tag(), '"')), count);
        const size_t size = quotes != 0 ? std::countr_zero(quotes) + 1 : count;
        out[size] = '"';
        out += size + (quotes != 0 ? 1 : 0);
        text.remove_prefix(size);
    }
    *out++ = '"';
    return out;
}

HWY_INLINE char* writeAnyText(char* out, std::string_view text, hn::Vec<Tag> separators) {
    for (size_t at = 0; at < text.size(); at += hn::Lanes(Tag())) {
        const size_t count = std::min(text.size() - at, hn::Lanes(Tag()));
        if (bitsOf(needingQuotes(copyVector(text.data() + at, out + at), separators), count) != 0)
            return writeQuoted(out, text);
    }
    return out + text.size();
}

/// Apart from the loop over the cells, which then keeps its state in registers. `out` has room for twice the
/// text and three bytes more.
HWY_NOINLINE char* writeCarefully(char* out, std::string_view text, bool isNull, const CsvStyle& style) {
    const auto separators = hn::Set(Tag(), style.separator);
    if (HWY_UNLIKELY(style.formulas != Formulas::Keep && isSpreadsheetFormula(text))) {
        if (style.formulas == Formulas::Refuse)
            throw FormulaRefused();
        return writeAnyText(out, textCell('\'' + std::string(text))->texts()[0], separators);
    }
    if (HWY_UNLIKELY(text == "NULL" || text == "\\N") && !isNull)
        return writeQuoted(out, text);
    return writeAnyText(out, text, separators);
}

void writeRows(const std::vector<ColumnPtr>& columns, size_t rows, const CsvStyle& style,
               OutputBuffer& buffer) {
    const size_t lanes = hn::Lanes(Tag());
    const char separator = style.separator;
    const auto separators = hn::Set(Tag(), separator);
    const size_t lineEndSize = style.lineEnd.size();
    const char lineEnd[2] = {style.lineEnd.front(), style.lineEnd.back()};
    // Enough for a row of short cells, so that only the others need to check for room.
    const size_t rowRoom = columns.size() * (lanes + 3) + textPadding;

    std::vector<const std::string_view*> texts(columns.size());
    std::ranges::transform(columns, texts.begin(), [](const ColumnPtr& column) { return column->texts(); });
    const std::span<const std::string_view* const> cells = texts;

    char* out = buffer.begin();
    for (size_t row = 0; row < rows; ++row) {
        out = buffer.reserve(out, rowRoom);
        // The cells of a match or a sorted row lie anywhere, and a vector may reach into a line beyond them.
        const size_t ahead = std::min(row + 8, rows - 1);
        for (const std::string_view* const& column : cells) {
            prefetchAt(column[ahead].data(), lanes - 1);
            const char* text = column[row].data();
            const size_t size = column[row].size();
            if (HWY_LIKELY(size - 1 < lanes &&
                           bitsOf(needingCare(copyVector(text, out), separators), size) == 0))
                out += size;
            else if (const bool isNull = columns[&column - cells.data()]->isNull(row); size > 0)
                out =
                    writeCarefully(buffer.reserve(out, size * 2 + 1 + rowRoom), {text, size}, isNull, style);
            else if (cells.size() == 1 || !isNull)
                out = writeQuoted(out, {});
            *out++ = separator;
        }
        std::memcpy(out - 1, lineEnd, 2);
        out += lineEndSize - 1;
    }
    buffer.finish(out);
}

}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rowflow {

HWY_EXPORT(writeRows);

OutputBuffer formatCsv(const Batch& batch, const CsvStyle& style) {
    std::vector<ColumnPtr> texts;
    size_t middleRowBytes = 0;
    for (const ColumnPtr& column : batch.columns) {
        texts.push_back(column->type().storage() == Type::Text ? column : asText(column));
        middleRowBytes +=
            batch.rows > 0 ? std::min<size_t>(texts.back()->texts()[batch.rows / 2].size(), 200) + 8 : 0;
    }
    OutputBuffer buffer(batch.rows * middleRowBytes + 256);
    HWY_DYNAMIC_DISPATCH(writeRows)(texts, texts.empty() ? 0 : batch.rows, style, buffer);
    return buffer;
}

}
#endif
