#include "connections/formats/json/json_input.h"

#include "connections/formats/json/json_search.h"
#include "connections/formats/other_formats.h"
#include "runtime/columns/column.h"

namespace rowflow {

void JsonSource::fail(const JsonFault& fault, const std::string& fileName) const {
    const std::string_view before(text.data(), fault.at);
    // A text without a zero byte after it is followed by more of the file.
    const char* shownEnd = std::find(fault.at, fault.at + 40, '\0');
    const bool atEnd = fault.at >= end() && *fault.at == '\0';
    throw RunError(
        "{}, line {} (byte {}): {}. {}", fileName, line + countLineFeeds(before), offset + before.size() + 1,
        atEnd ? fault.problem + " at the end of the file" : fault.describe(shownEnd),
        atEnd ? "It may have been cut short; fetch or export it again." : "Correct the file there.");
}

JsonInput::JsonInput(std::unique_ptr<ByteReader> source, std::string name, size_t stepBytes, JsonSource start)
    : source_(std::move(source)), name_(std::move(name)), stepBytes_(stepBytes), rest_(std::move(start)) {
    readMore();
    if (rest_.offset > 0)
        return;
    refuseOtherFormats(name_, rest_.text, "JSON");
    const std::string_view head = rest_.text.substr(0, 2);
    if (head == "\xFF\xFE" || head == "\xFE\xFF" || head.find('\0') != std::string_view::npos)
        throw RunError("{}, line 1: {}", name_, notUtf8Advice);
    if (rest_.text.starts_with("\xEF\xBB\xBF"))
        take(3);
}

bool JsonInput::readMore() {
    if (ended_)
        return false;
    const size_t kept = rest_.text.size();
    if (kept > mostRecordBytes)
        failOnLongRecord();
    // Reading at least as much again as is left over keeps a very long record linear in time.
    const size_t wanted = std::min(std::max(stepBytes_, kept), mostRecordBytes + 1 - kept);
    const std::shared_ptr<char[]> memory = allocateText(kept + wanted + 1);
    rest_.text.copy(memory.get(), kept);
    const size_t count = source_->read(memory.get() + kept, wanted);
    std::fill_n(memory.get() + kept + count, textPadding + 1, '\0');
    ended_ = count < wanted;
    rest_.text = {memory.get(), kept + count};
    rest_.memory = memory;
    return true;
}

JsonSource JsonInput::take(size_t size) {
    JsonSource taken = rest_;
    taken.text = taken.text.substr(0, size);
    rest_.text.remove_prefix(size);
    rest_.line += countLineFeeds(taken.text);
    rest_.offset += size;
    return taken;
}

bool JsonInput::skipSpace() {
    do {
        if (const size_t size = JsonSyntax().space(rest_.text.data()) - rest_.text.data(); size > 0)
            take(size);
    } while (rest_.text.empty() && readMore());
    return !rest_.text.empty();
}

void JsonInput::failOnLongRecord() const {
    const JsonSyntax syntax;
    const char* start = syntax.space(rest_.text.data());
    start = syntax.space(start + (*start == ',' ? 1 : 0));
    try {
        // A stray quote or bracket makes the rest of a file look like one record.
        JsonToken record;
        syntax.value(start, record);
    } catch (const JsonFault& fault) {
        if (!fault.mayBeCutShort(rest_.end()))
            rest_.fail(fault, name_);
    }
    throw RunError(
        "{}, line {}: a record is longer than {} MB. If it wraps the records, set \"recordPath\" to "
        "the key that holds them.",
        name_, rest_.line + countLineFeeds({rest_.text.data(), start}), mostRecordBytes >> 20);
}

}
