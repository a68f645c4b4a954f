#pragma once

#include "connections/formats/json/json_blocks.h"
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

    struct Options {
        bool keepsKeys;
        /// A message with no payload is then a record with no members.
        bool keepsTombstones;
    };

    explicit MessageBlock(Options options = {}) : options_(options) {}

    /// Gives false for a message that is only counted.
    bool add(const KafkaMessage& message);
    bool isFull(size_t mostRows) const {
        return records_.size() + empties_ >= mostRows || text_.size() >= 256 << 10;
    }

    const std::vector<Entry>& records() const { return records_; }
    uint64_t empties() const { return empties_; }
    /// By position, why each payload that is binary is no JSON.
    const std::map<uint32_t, std::string>& binaries() const { return binaries_; }

    /// Its rows are numbered from `firstRow`. Call it once.
    JsonBlock finish(uint64_t firstRow);
    /// A record's payload as it came, given its text in the block.
    std::string_view payloadOf(uint32_t position, std::string_view text) const;

private:
    Options options_;
    std::string text_;
    std::vector<Entry> records_;
    /// The payloads that have line breaks or are binary, by position.
    std::map<uint32_t, std::string> originals_;
    std::map<uint32_t, std::string> binaries_;
    uint64_t empties_ = 0;
};

}
