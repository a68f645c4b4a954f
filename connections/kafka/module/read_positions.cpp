#include "connections/kafka/module/read_positions.h"

#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

std::optional<std::string_view> bytesAt(const void* bytes, size_t size) {
    return bytes ? std::optional(std::string_view(static_cast<const char*>(bytes), size)) : std::nullopt;
}

}

ReadPositions::ReadPositions(const KafkaClient& client, const KafkaRequest& request)
    : client_(client), stopsAtEnd_(request.stopsAtEnd) {
    for (const KafkaRange& range : request.ranges)
        positions_[{range.topic, range.partition}] = {range};
}

ReadPositions::Position& ReadPositions::of(const std::string& topic, int32_t partition) {
    return positions_.try_emplace({topic, partition}, Position{{topic, partition}}).first->second;
}

ReadPositions::Position& ReadPositions::of(const rd_kafka_message_t& message) {
    const char* topic = rd_kafka_topic_name(message.rkt);
    if (!latest_ || latest_->range.partition != message.partition || latest_->range.topic != topic)
        latest_ = &of(topic, message.partition);
    return *latest_;
}

void ReadPositions::open(Position& position, int64_t offset) {
    position.next = offset;
    if ((!stopsAtEnd_ || offset < position.range.end) && !std::exchange(position.isOpen, true))
        ++open_;
}

void ReadPositions::close(Position& position) {
    if (std::exchange(position.isOpen, false))
        --open_;
}

void ReadPositions::checkTrouble(const rd_kafka_message_t& message) const {
    client_.checkAlive();
    if (message.err != RD_KAFKA_RESP_ERR__PARTITION_EOF && !isPassingTrouble(message.err))
        client_.check(message.err,
                      message.rkt ? "read " + inQuotes(rd_kafka_topic_name(message.rkt)) : "read");
}

void ReadPositions::take(std::chrono::milliseconds wait, const std::function<rd_kafka_message_t*(int)>& poll,
                         const KafkaReader::Visit& visit) {
    const Clock::time_point start = Clock::now();
    for (int waitMs = static_cast<int>(wait.count());; waitMs = 0) {
        const MessageHandle message(poll(waitMs));
        if (!message) {
            silence_ += waitMs > 0 && open_ > 0 ? Clock::now() - start : Clock::duration();
            break;
        }
        if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
            checkTrouble(*message);
            // The last offsets of a partition may be those of a transaction's marks, which are no messages.
            if (stopsAtEnd_ && message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
                close(of(*message));
            continue;
        }
        silence_ = {};
        Position& position = of(*message);
        const bool isWanted = position.isOpen && (!stopsAtEnd_ || message->offset < position.range.end);
        if (stopsAtEnd_ && message->offset + 1 >= position.range.end)
            close(position);
        if (!isWanted && open_ == 0)
            break;
        if (!isWanted)
            continue;
        position.next = message->offset + 1;
        if (!visit({&position.range, message->offset, rd_kafka_message_timestamp(message.get(), nullptr),
                    bytesAt(message->key, message->key_len), bytesAt(message->payload, message->len)}))
            break;
    }
    if (stopsAtEnd_ && silence_ > std::chrono::milliseconds(client_.timeoutMs()))
        client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "read to the end");
}

}
