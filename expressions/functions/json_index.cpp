#include "expressions/functions/json_index.h"

#include "runtime/columns/convert.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/json_scan.h"

namespace rowflow {
namespace {

struct RepeatedJson {
    Text cell;
    size_t repeats = 0;
    /// While it is held, no other cell can have the same address.
    std::shared_ptr<const void> memory;
    std::unique_ptr<JsonIndex> index;
};

bool isLessDecimal(const Decimal& a, const Decimal& b) {
    return decimals::compare(a, b) < 0;
}

}

Text JsonIndex::keptContent(Text json) {
    std::string buffer;
    const Text content = jsonContent(json, buffer);
    return buffer.empty() ? content : unescaped_.emplace_back(std::move(buffer));
}

Text JsonIndex::member(Text key) {
    if (!members_) {
        members_.emplace();
        for (JsonChildren members(json_); json_.starts_with('{') && members.next();)
            (*members_)[keptContent(members.key())] = members.value();
    }
    const auto found = members_->find(key);
    return found == members_->end() ? Text() : found->second;
}

const std::vector<Text>& JsonIndex::items() {
    if (!items_) {
        items_.emplace();
        for (JsonChildren items(json_); json_.starts_with('[') && items.next();)
            items_->push_back(items.value());
    }
    return *items_;
}

bool JsonIndex::holds(Text wanted) {
    if (!contents_) {
        contents_.emplace();
        for (const Text item :
             json_.starts_with('[') ? std::span(items()) : std::span<const Text>(&json_, 1)) {
            if (item != "null")
                contents_->insert(keptContent(item));
            if (const std::optional<Decimal> number = jsonNumber(item))
                numbers_.push_back(*number);
        }
        std::ranges::sort(numbers_, isLessDecimal);
    }
    if (const std::optional<Decimal> number = jsonNumber(wanted);
        number && std::ranges::binary_search(numbers_, *number, isLessDecimal))
        return true;
    std::string buffer;
    return wanted != "null" && contents_->contains(jsonContent(wanted, buffer));
}

JsonIndex* indexIfRepeated(Call& call, Text json) {
    // Building the index costs about as much as this many scans.
    constexpr size_t scansToAnIndex = 8;
    if (json.size() < leastIndexedJson)
        return nullptr;
    auto& repeated = call.memo<RepeatedJson>();
    if (!isSameCell(repeated.cell, json))
        repeated = {json};
    if (++repeated.repeats == scansToAnIndex) {
        repeated.memory = call.argumentMemory;
        repeated.index = std::make_unique<JsonIndex>(json);
    }
    return repeated.index.get();
}

}
