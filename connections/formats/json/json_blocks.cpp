#include "connections/formats/json/json_blocks.h"

#include <utility>

namespace rowflow {
namespace {

JsonCut cutLines(std::string_view text, JsonBlockSize wanted) {
    size_t last = text.rfind('\n', wanted.bytes);
    if (last == std::string_view::npos)
        last = text.find('\n');
    if (last == std::string_view::npos)
        return {};
    JsonCut cut{last + 1, countLineFeeds(text.substr(0, last + 1))};
    if (cut.records > wanted.records) {
        for (cut = {}; cut.records < wanted.records; ++cut.records)
            cut.size = text.find('\n', cut.size) + 1;
    }
    return cut;
}

}

JsonLayout findJsonLayout(const InputFile& file) {
    constexpr size_t headBytes = 256 << 10;
    JsonInput input(file.preview(), file.name(), headBytes);
    input.skipSpace();
    const bool ended = !input.readMore();
    const std::string_view text = input.rest().text;
    if (!text.starts_with('{'))
        return text.starts_with('[') ? JsonLayout::Array : JsonLayout::Lines;

    const std::string_view firstLine = text.substr(0, text.find('\n'));
    bool isSequence = trimAscii(firstLine) == "{";
    try {
        JsonToken first;
        const char* end = JsonSyntax().value(text.data(), first);
        isSequence = first.text.size() > firstLine.size() || *JsonSyntax({}, true, false).space(end) == '{';
    } catch (const JsonFault& fault) {
        isSequence |= !ended && fault.mayBeCutShort(input.rest().end()) && firstLine.size() < text.size();
    }
    return isSequence ? JsonLayout::Sequence : JsonLayout::Lines;
}

JsonBlockReader::JsonBlockReader(std::unique_ptr<ByteReader> source, std::string name, JsonLayout layout,
                                 std::string recordPath, JsonBlockSize size, bool vectorised,
                                 JsonSource start)
    : input_(std::move(source), std::move(name), size.bytes, std::move(start)),
      envelope_(input_, std::move(recordPath)), layout_(layout), size_(size), vectorised_(vectorised) {}

std::optional<JsonBlock> JsonBlockReader::next() {
    if (layout_ == JsonLayout::Array)
        return nextInArray();
    const JsonCut found = cut(layout_, size_);
    // A stray bracket goes with the block, whose parser reports it.
    const size_t size = found.size + (found.closes ? 1 : 0);
    if (size == 0)
        return std::nullopt;
    return JsonBlock{input_.take(size), layout_, found.records, false};
}

std::optional<JsonBlock> JsonBlockReader::nextInArray() {
    for (;;) {
        if (!inArray_) {
            if (!envelope_.seekRecords())
                return std::nullopt;
            if (input_.rest().text.starts_with('{'))
                return JsonBlock{input_.take(cut(JsonLayout::Sequence, {size_.bytes, 1}).size),
                                 JsonLayout::Sequence, 1, false};
            input_.take(1);
            inArray_ = true;
            continues_ = false;
        }
        input_.skipSpace();
        if (const JsonCut found = cut(JsonLayout::Array, size_); found.size > 0)
            return JsonBlock{input_.take(found.size), layout_, found.records,
                             std::exchange(continues_, true)};
        if (const JsonSource& rest = input_.rest(); !rest.text.starts_with(']'))
            rest.fail({rest.text.data(), "expected a comma or ]"}, input_.name());
        input_.take(1);
        inArray_ = false;
    }
}

/// Reads on until there is a place to cut, which the end of the file always is.
JsonCut JsonBlockReader::cut(JsonLayout layout, JsonBlockSize size) {
    do {
        const std::string_view text = input_.rest().text;
        const JsonCut found =
            layout == JsonLayout::Lines ? cutLines(text, size) : cutJsonValues(text, size, vectorised_);
        if (found.size > 0 || found.closes)
            return found;
    } while (input_.readMore());
    return {input_.rest().text.size(), 1};
}

}
