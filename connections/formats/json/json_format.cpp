// Highway compiles this file once for each instruction set, and picks the best at run time.

#include "connections/formats/json/json_format.h"

#include "runtime/columns/convert.h"
#include "runtime/values/json.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connections/formats/json/json_format.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "connections/formats/byte_bits.h"

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

using Tag = hn::CappedTag<uint8_t, 32>;

/// Copies whole vectors, past the end of the text.
HWY_INLINE char* writeAsItIs(char* out, std::string_view text) {
    for (size_t at = 0; at < text.size(); at += hn::Lanes(Tag()))
        std::memcpy(out + at, text.data() + at, hn::Lanes(Tag()));
    return out + text.size();
}

/// Copies likewise, and looks for what needs an escape on the way.
HWY_INLINE char* writeString(char* out, std::string_view text) {
    const Tag tag;
    for (size_t at = 0; at < text.size(); at += hn::Lanes(tag)) {
        const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(text.data()) + at);
        hn::StoreU(bytes, tag, reinterpret_cast<uint8_t*>(out) + 1 + at);
        if (HWY_UNLIKELY(static_cast<size_t>(hn::FindFirstTrue(tag, needsJsonEscape(tag, bytes))) <
                         text.size() - at))
            return writeJsonString(out, text);
    }
    out[0] = out[text.size() + 1] = '"';
    return out + text.size() + 2;
}

struct Cells {
    std::string_view joint;
    const std::string_view* texts;
    const bool* nulls;
    bool areJson;
};

char* writeObjects(const std::vector<ColumnPtr>& columns, size_t rows, const Column& joints,
                   OutputBuffer& buffer) {
    std::vector<Cells> all;
    all.reserve(columns.size());
    for (const ColumnPtr& column : columns)
        all.push_back({joints.texts()[all.size()], column->texts(), column->nulls(),
                       column->type().type == Type::Json});
    const std::string_view rowEnd = joints.texts()[all.size()];

    char* out = buffer.begin();
    for (size_t row = 0; row < rows; ++row) {
        for (const Cells& cells : all) {
            const std::string_view text = cells.texts[row];
            out = buffer.reserve(out, cells.joint.size() +
                                          (cells.areJson ? text.size() : jsonStringRoom(text.size())) +
                                          textPadding);
            out = writeAsItIs(out, cells.joint);
            if (cells.nulls[row])
                out = std::copy_n("null", 4, out);
            else
                out = cells.areJson ? writeAsItIs(out, text) : writeString(out, text);
        }
        out = writeAsItIs(buffer.reserve(out, textPadding), rowEnd);
    }
    return out;
}

}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rowflow {

HWY_EXPORT(writeObjects);

JsonFormat::JsonFormat(const std::vector<std::string>& names, bool lines)
    : names_(names), lines_(lines), joints_(makeColumn({Type::Text}, names.size() + 1)) {
    const std::string rowStart = lines ? "{" : "\n{";
    for (size_t column = 0; column < names.size(); ++column) {
        std::string joint = column == 0 ? rowStart : ",";
        appendJsonString(joint, names[column]);
        joints_->setText(column, joint + ':');
    }
    joints_->setText(names.size(), (names.empty() ? rowStart : "") + (lines ? "}\n" : "},"));
}

OutputBuffer JsonFormat::format(const Batch& batch) const {
    std::vector<ColumnPtr> columns;
    size_t middleRowBytes = 8;
    for (const ColumnPtr& column : batch.columns) {
        const ColumnType& type = column->type();
        const bool allStrings =
            type.storage() == Type::Text &&
            (type.type == Type::Text || isTime(type.type) || type.spelling.textCells == TextCells::All);
        middleRowBytes += joints_->texts()[columns.size()].size() + 8;
        columns.push_back(allStrings ? column : asJson(column));
        middleRowBytes += std::min<size_t>(columns.back()->texts()[batch.rows / 2].size(), 200);
    }
    OutputBuffer buffer(batch.rows * middleRowBytes + 256);
    const char* end = HWY_DYNAMIC_DISPATCH(writeObjects)(columns, batch.rows, *joints_, buffer);
    buffer.finish(lines_ ? end : end - 1);
    return buffer;
}

OutputBuffer JsonFormat::format(const Batch& batch, const LateKeys& lateKeys) const {
    OutputBuffer plain = format(batch);
    if (lateKeys.empty())
        return plain;
    std::string_view rest = plain.text();
    std::string text;
    for (size_t row = 0; row < batch.rows; ++row) {
        const size_t objectEnd = rest.rfind('}', rest.find('\n', rest.find('{')));
        text += rest.substr(0, objectEnd);
        rest.remove_prefix(objectEnd);
        const std::vector<LateKeys::Key>* keys = lateKeys.of(batch.numbers[row]);
        for (size_t index = 0; keys && index < keys->size(); ++index) {
            const LateKeys::Key& key = (*keys)[index];
            if (std::ranges::count(names_, key.name) > 0)
                continue;
            appendJsonString(text.append(text.ends_with('{') ? "" : ","), key.name);
            text.append(":").append(key.value);
        }
    }
    text += rest;
    OutputBuffer buffer(text.size());
    buffer.finish(std::ranges::copy(text, buffer.begin()).out);
    return buffer;
}

}
#endif
