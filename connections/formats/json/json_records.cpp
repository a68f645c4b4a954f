#include "connections/formats/json/json_records.h"

#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {

void checkJsonKeyCount(size_t keys, const std::string& fileName, uint64_t line) {
    if (keys > mostJsonKeys) {
        throw RunError(
            "{}, line {}: by here the records have more than {} different keys, and each would be a "
            "column. Keep keys that are data, such as ids, inside a nested object.",
            fileName, line, mostJsonKeys);
    }
}

void JsonRecords::LeadIn::learn(std::string_view seen, uint32_t keySeen) {
    text = seen;
    key = keySeen;
    head = mask = {};
    const size_t size = std::min(seen.size(), sizeof head);
    std::memcpy(head.data(), seen.data(), size);
    std::memset(mask.data(), 0xFF, size);
}

inline bool JsonRecords::LeadIn::standsAt(const char* at, const char* end) const {
    uint64_t words[2];
    std::memcpy(words, at, sizeof words);
    if ((((words[0] & mask[0]) ^ head[0]) | ((words[1] & mask[1]) ^ head[1])) != 0)
        return false;
    return text.size() <= sizeof words || std::string_view(at, end).starts_with(text);
}

JsonRecords::JsonRecords(const JsonBlock& block, const std::string& fileName, bool quick)
    : block_(block), fileName_(fileName), syntax_(block.text, block.layout == JsonLayout::Lines, quick),
      quick_(quick), allUtf8_(!firstInvalidUtf8(block.text)), at_(block.text.data()),
      needsComma_(block.continues), counted_(at_), line_(block.line) {}

bool JsonRecords::next() {
    problem_.clear();
    if (!(block_.layout == JsonLayout::Lines ? nextLine() : nextValue()))
        return false;
    if (!allUtf8_ && firstInvalidUtf8(text_))
        problem_ = notUtf8Advice;
    return true;
}

uint64_t JsonRecords::lineOf(const char* at) {
    if (at < counted_) {
        counted_ = block_.text.data();
        line_ = block_.line;
    }
    line_ += countLineFeeds({std::exchange(counted_, at), at});
    return line_;
}

inline bool JsonRecords::nextLine() {
    const char* const blockEnd = block_.end();
    const auto endsLine = [blockEnd](const char* at) { return *at == '\n' || at == blockEnd; };
    for (; at_ < blockEnd; ++blankLines_) {
        const char* const start = at_;
        const char* end = syntax_.space(start);
        if (endsLine(end)) {
            at_ = end + 1;
            continue;
        }
        try {
            end = syntax_.space(record(end));
            if (!endsLine(end))
                JsonSyntax::expected(end, "the end of the line");
        } catch (const JsonFault& fault) {
            end = std::find(start, blockEnd, '\n');
            problem_ = fault.describe(end) + ". Correct the line: each must hold one whole JSON object.";
        }
        text_ = {start, end[-1] == '\r' ? end - 1 : end};
        at_ = end + 1;
        return true;
    }
    return false;
}

inline bool JsonRecords::nextValue() {
    const char* start = syntax_.space(at_);
    if (start >= block_.end())
        return false;
    try {
        if (std::exchange(needsComma_, block_.layout == JsonLayout::Array)) {
            if (*start != ',')
                JsonSyntax::expected(start, "a comma or ]");
            start = syntax_.space(start + 1);
        }
        at_ = record(start);
    } catch (const JsonFault& fault) {
        block_.fail(fault, fileName_);
    }
    text_ = {start, at_};
    return true;
}

inline const char* JsonRecords::record(const char* start) {
    if (*start == '{') [[likely]]
        return object(start);
    JsonToken value;
    const char* end = syntax_.value(start, value);
    problem_ =
        fmt::format("the record {} is not an object. A row needs keys and values, as in {{\"id\": 1}}.",
                    inQuotes(value.text));
    return end;
}

const char* JsonRecords::object(const char* start) {
    const char* const blockEnd = block_.end();
    const char* at = start + 1;
    size_t count = 0;
    for (uint32_t entry = 0;;) {
        if (const LeadIn& usual = keys_[entry].next; usual.standsAt(at, blockEnd) && quick_) {
            at += usual.text.size();
        } else if (const char* closer = syntax_.space(at); *closer == '}') {
            memberCount_ = count;
            return closer + 1;
        } else {
            at = leadIn(at, entry);
        }
        Member& member = members_[count];
        member.key = keys_[entry].next.key;
        entry = member.key + 1;
        if (std::exchange(keys_[entry].record, start) != start) [[likely]]
            ++count;
        else
            noteRepeat(member.key);
        at = syntax_.value(syntax_.space(at), member.value);
    }
}

/// Parses from the end of a value, or the opening brace, to the start of the next value.
[[gnu::noinline]] const char* JsonRecords::leadIn(const char* at, uint32_t previous) {
    const char* keyStart = syntax_.space(at);
    if (previous != 0) {
        if (*keyStart != ',')
            JsonSyntax::expected(keyStart, "a comma or }");
        keyStart = syntax_.space(keyStart + 1);
    }
    JsonToken key;
    const char* end = syntax_.key(keyStart, key);
    const auto [known, isNew] = keyNumbers_.try_emplace(jsonStringContent(key.text), keyCount());
    if (isNew) {
        keys_.push_back({.name = &known->first});
        members_.emplace_back();
        checkJsonKeyCount(keyCount(), fileName_, lineOf(keyStart));
    }
    keys_[previous].next.learn({at, end}, known->second);
    return end;
}

[[gnu::noinline]] void JsonRecords::noteRepeat(uint32_t key) {
    if (problem_.empty())
        problem_ =
            fmt::format("the record has the key {} twice. Remove or rename one.", inQuotes(keyName(key)));
}

}
