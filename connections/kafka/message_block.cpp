#include "connections/kafka/message_block.h"

#include <algorithm>

namespace rowflow {

std::string MessageBlock::partitionName(const KafkaRange& range) {
    return fmt::format("{}[{}]", range.topic, range.partition);
}

bool MessageBlock::add(const KafkaMessage& message) {
    const std::string_view payload = message.payload.value_or("");
    if (payload.find_first_not_of(" \t\r\n") == std::string_view::npos) {
        ++empties_;
        return false;
    }
    text_ += payload;
    if (payload.find('\n') != std::string_view::npos) {
        originals_[static_cast<uint32_t>(records_.size())] = payload;
        // A tab is space between values, and as wrong as a line break inside a string.
        std::replace(text_.end() - std::ssize(payload), text_.end(), '\n', '\t');
    }
    text_ += '\n';
    records_.push_back({message.range, message.offset, message.timeMs});
    if (keepsKeys_ && message.key)
        records_.back().key = *message.key;
    return true;
}

JsonBlock MessageBlock::finish(uint64_t firstRow) {
    const size_t size = text_.size();
    const auto memory = std::make_shared<const std::string>(std::move(text_.append(textPadding + 1, '\0')));
    return {{{memory, memory->data()}, {memory->data(), size}, 1, firstRow},
            JsonLayout::Lines,
            records_.size(),
            false};
}

std::string_view MessageBlock::payloadOf(uint32_t position, std::string_view text) const {
    const auto original = originals_.find(position);
    return original == originals_.end() ? text : original->second;
}

}
