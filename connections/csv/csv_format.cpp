// Highway compiles this file once for each instruction set, and picks the best at run time.

#include "connections/csv/csv_format.h"

#include "runtime/columns/convert.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connections/csv/csv_format.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

HWY_NOINLINE char* writeQuoted(char* out, std::string_view text) {
    *out++ = '"';
    for (size_t quote = 0; (quote = text.find('"')) != std::string_view::npos;
         text.remove_prefix(quote + 1)) {
        out = std::copy_n(text.data(), quote + 1, out);
        *out++ = '"';
    }
    out = std::copy(text.begin(), text.end(), out);
    *out++ = '"';
    return out;
}

void writeRows(const std::vector<ColumnPtr>& columns, size_t rows, const CsvStyle& style,
               OutputBuffer& buffer) {
    const hn::CappedTag<uint8_t, 32> tag;
    const char separator = style.separator;
    const auto separators = hn::Set(tag, separator);
    const auto quotes = hn::Set(tag, '"');
    const auto lineFeeds = hn::Set(tag, '\n');
    const auto returns = hn::Set(tag, '\r');
    const size_t lineEndSize = style.lineEnd.size();
    const char lineEnd[2] = {style.lineEnd.front(), style.lineEnd.back()};

    std::vector<const std::string_view*> texts;
    texts.reserve(columns.size());
    for (const ColumnPtr& column : columns)
        texts.push_back(column->texts());
    const size_t width = texts.size();
    const std::string_view* const* const cells = texts.data();

    char* out = buffer.begin();
    const char* limit = buffer.limit();
    for (size_t row = 0; row < rows; ++row) {
        for (size_t column = 0; column < width; ++column) {
            const std::string_view text = cells[column][row];
            if (HWY_UNLIKELY(text.size() * 2 + textPadding > static_cast<size_t>(limit - out))) {
                out = buffer.reserve(out, text.size() * 2 + textPadding);
                limit = buffer.limit();
            }
            // Copies whole vectors, past the end of the cell, and looks for what needs quotes on the way.
            bool needsQuotes = text.empty() && (width == 1 || !columns[column]->isNull(row));
            for (size_t at = 0; at < text.size(); at += hn::Lanes(tag)) {
                const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text.data()) + at);
                hn::StoreU(bytes, tag, reinterpret_cast<uint8_t*>(out) + at);
                const auto special = hn::Or(hn::Or(hn::Eq(bytes, separators), hn::Eq(bytes, quotes)),
                                            hn::Or(hn::Eq(bytes, lineFeeds), hn::Eq(bytes, returns)));
                needsQuotes |= static_cast<size_t>(hn::FindFirstTrue(tag, special)) < text.size() - at;
            }
            out = HWY_UNLIKELY(needsQuotes) ? writeQuoted(out, text) : out + text.size();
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
