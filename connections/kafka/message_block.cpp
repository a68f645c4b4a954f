#include "connections/kafka/message_block.h"

#include "connections/kafka/message_framing.h"
#include "runtime/values/bytes_text.h"

#include <algorithm>

namespace rowflow {

bool MessageBlock::add(const KafkaMessage& message) {
    std::string_view payload = message.payload.value_or("");
    const auto position = static_cast<uint32_t>(records_.size());
    if (payload.starts_with('{')) [[likely]] {
        // It needs none of the checks below.
    } else if (payload.find_first_not_of(" \t\r\n") == std::string_view::npos) {
        if (!options_.keepsTombstones) {
            ++empties_;
            return false;
        }
        payload = "{}";
    } else if (const std::string_view inner = afterFraming(payload).value_or(""); inner.starts_with('{')) {
        payload = inner;
    } else if (startsAsBinary(payload) && !messageText(payload)) {
        binaries_[position] =
            fmt::format("the message is {}. Only JSON can be read.", describeBinary(payload));
        originals_[position] = hexSpelling(payload);
        // Any record that is no object becomes a bad row.
        payload = "0";
    }
    text_ += payload;
    if (payload.find('\n') != std::string_view::npos) {
        originals_[position] = payload;
        // A tab is space between values, and as wrong as a line break inside a string.
        std::replace(text_.end() - std::ssize(payload), text_.end(), '\n', '\t');
    }
    text_ += '\n';
    records_.push_back({message.range, message.offset, message.timeMs});
    if (options_.keepsKeys && message.key)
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
