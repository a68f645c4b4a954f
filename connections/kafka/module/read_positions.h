#pragma once

#include "connections/kafka/module/kafka_client.h"

#include <set>

namespace rowflow {

/// How far a reader has come in each partition, and which are left.
class ReadPositions {
public:
    struct Position {
        KafkaRange range;
        /// Where reading goes on.
        int64_t next = RD_KAFKA_OFFSET_BEGINNING;
        /// The offsets after the last message that was handed over, and after the last that was written.
        int64_t handedEnd = -1;
        int64_t writtenEnd = -1;
        bool isOpen = false;
        /// It starts at whatever the oldest message is, so that none is missed if that expires first.
        bool isAtOldest = false;
    };

    /// A position that is to go on at `offset`.
    struct Start {
        Position* position;
        int64_t offset;
        bool isMoved = false;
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
    void checkTrouble(const rd_kafka_message_t& message);

    /// Moves each start that its partition does not hold to the oldest message there, or throws if the
    /// request does not allow that. False if the brokers cannot tell just now.
    bool moveIntoLog(std::vector<Start>& starts);
    /// Where to fetch again in the partitions whose offset a broker has refused, as by `moveIntoLog`.
    std::vector<Start> takeRestarts();
    const std::vector<std::string>& losses() const { return losses_; }

    /// The positions with all their messages written, whose `next` has since passed offsets that are no
    /// messages, such as a transaction's marks. Each is given once.
    std::vector<KafkaRange> takePassedMarks();

private:
    using Clock = std::chrono::steady_clock;

    Position& of(const rd_kafka_message_t& message);
    void passMarks(Position& position, int64_t offset);

    const KafkaClient& client_;
    bool stopsAtEnd_;
    bool toleratesLoss_;
    std::map<std::pair<std::string, int32_t>, Position> positions_;
    Position* latest_ = nullptr;
    size_t open_ = 0;
    std::set<Position*> refused_;
    std::set<Position*> pastMarks_;
    std::vector<std::string> losses_;
    /// The time spent waiting since the last message.
    Clock::duration silence_{};
};

}
