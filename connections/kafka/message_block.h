#pragma once

#include "connections/json/json_blocks.h"
#include "connections/kafka/kafka_cluster.h"

namespace rowflow {

/// Messages that are read together. The payloads become JSON Lines, a record for each that is not empty.
class MessageBlock {
public:
    struct Entry {
        const KafkaRange* range;
        int64_t offset;
        int64_t timeMs;
        std::optional<std::string> key;
    };

    /// Such as "orders[3]".
    static std::string partitionName(const KafkaRange& range);

    explicit MessageBlock(bool keepsKeys = false) : keepsKeys_(keepsKeys) {}

    /// Gives false for a message with no payload, which is only counted.
    bool add(const KafkaMessage& message);
    bool isFull(size_t mostRows) const {
        return records_.size() + empties_ >= mostRows || text_.size() >= 256 << 10;
    }

    const std::vector<Entry>& records() const { return records_; }
    uint64_t empties() const { return empties_; }

    /// Its rows are numbered from `firstRow`. Call it once.
    JsonBlock finish(uint64_t firstRow);
    /// A record's payload as it came, given its text in the block.
    std::string_view payloadOf(uint32_t position, std::string_view text) const;

private:
    bool keepsKeys_;
    std::string text_;
    std::vector<Entry> records_;
    /// The payloads that have line breaks, by position.
    std::map<uint32_t, std::string> originals_;
    uint64_t empties_ = 0;
};

}
