#pragma once

#include "connections/kafka/module/kafka_client.h"

namespace rowflow {

/// How far a reader has come in each partition, and which are left.
class ReadPositions {
public:
    struct Position {
        KafkaRange range;
        /// The offset after the last message that was handed over.
        int64_t next = RD_KAFKA_OFFSET_BEGINNING;
        bool isOpen = false;
    };

    ReadPositions(const KafkaClient& client, const KafkaRequest& request);

    /// A partition that is newer than the request has an empty range.
    Position& of(const std::string& topic, int32_t partition);
    /// Reading goes on at `offset`, unless that is the end.
    void open(Position& position, int64_t offset);
    void close(Position& position);
    bool areAllClosed() const { return open_ == 0; }

    /// Hands over messages from `poll`, which waits as many milliseconds as it is told and may give null.
    void take(std::chrono::milliseconds wait, const std::function<rd_kafka_message_t*(int)>& poll,
              const KafkaReader::Visit& visit);
    /// Throws unless the message, which is an error, tells of something that will pass.
    void checkTrouble(const rd_kafka_message_t& message) const;

private:
    using Clock = std::chrono::steady_clock;

    Position& of(const rd_kafka_message_t& message);

    const KafkaClient& client_;
    bool stopsAtEnd_;
    std::map<std::pair<std::string, int32_t>, Position> positions_;
    Position* latest_ = nullptr;
    size_t open_ = 0;
    /// The time spent waiting since the last message.
    Clock::duration silence_{};
};

}
