#include "connections/kafka/module/read_positions.h"

#include "connections/kafka/module/partition_offsets.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

std::optional<std::string_view> bytesAt(const void* bytes, size_t size) {
    return bytes ? std::optional(std::string_view(static_cast<const char*>(bytes), size)) : std::nullopt;
}

/// Of the starts that their partitions do not hold.
class LossTally {
public:
    void add(int64_t offset, const KafkaRange& held) {
        if (offset < held.first) {
            expired_ += held.first - offset;
            expiredPlaces_.push_back(
                fmt::format("{} from offset {} to {}", held.name(), offset, held.first - 1));
        } else {
            unknown_ += held.end - held.first;
            shortPlaces_.push_back(
                fmt::format("{} ends at offset {}, but was read up to {}", held.name(), held.end, offset));
        }
    }

    /// Empty if there are none.
    std::string sentences() const {
        std::vector<std::string> all;
        if (!expiredPlaces_.empty())
            all.push_back(
                fmt::format("{} expired unread: {}.", countOf(expired_, "message"), firstOf(expiredPlaces_)));
        if (!shortPlaces_.empty())
            all.push_back(
                fmt::format("{}. The topic was made anew or cut short, so the {} there may be unread.",
                            firstOf(shortPlaces_), countOf(unknown_, "message")));
        return fmt::to_string(fmt::join(all, " "));
    }

private:
    static std::string firstOf(std::span<const std::string> places) {
        constexpr size_t mostShown = 3;
        const size_t shown = std::min(places.size(), mostShown);
        return fmt::format("{}{}", fmt::join(places.first(shown), "; "),
                           shown < places.size() ? fmt::format("; and {} more", places.size() - shown) : "");
    }

    uint64_t expired_ = 0;
    uint64_t unknown_ = 0;
    std::vector<std::string> expiredPlaces_;
    std::vector<std::string> shortPlaces_;
};

}

ReadPositions::ReadPositions(const KafkaClient& client, const KafkaRequest& request)
    : client_(client), stopsAtEnd_(request.stopsAtEnd), toleratesLoss_(request.toleratesLoss) {
    for (const KafkaRange& range : request.ranges)
        positions_[{range.topic, range.partition}] = {.range = range, .isAtOldest = range.first < range.end};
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

void ReadPositions::checkTrouble(const rd_kafka_message_t& message) {
    client_.checkAlive();
    if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET && message.rkt)
        refused_.insert(&of(message));
    else if (message.err != RD_KAFKA_RESP_ERR__PARTITION_EOF && !isPassingTrouble(message.err))
        client_.check(message.err,
                      message.rkt ? "read " + inQuotes(rd_kafka_topic_name(message.rkt)) : "read");
}

bool ReadPositions::moveIntoLog(std::vector<Start>& starts) {
    std::vector<KafkaRange> held;
    held.reserve(starts.size());
    for (const Start& start : starts)
        held.push_back(start.position->range);
    const auto attempt = [&](int waitMs) { return findHeld(client_, held, waitMs); };
    if (stopsAtEnd_)
        client_.retry("find the offsets", attempt);
    else if (const rd_kafka_resp_err_t error = attempt(client_.timeoutMs()); isPassingTrouble(error))
        return false;
    else
        client_.check(error, "find the offsets");

    LossTally tally;
    for (size_t index = 0; index < starts.size(); ++index) {
        Start& start = starts[index];
        if (start.offset >= held[index].first && start.offset <= held[index].end)
            continue;
        if (!start.position->isAtOldest || start.position->handedEnd >= 0)
            tally.add(start.offset, held[index]);
        start.offset = held[index].first;
        start.isMoved = true;
    }
    if (std::string loss = tally.sentences(); !loss.empty()) {
        if (!toleratesLoss_)
            throw MessagesLost("{}", loss);
        losses_.push_back(std::move(loss));
    }
    return true;
}

std::vector<ReadPositions::Start> ReadPositions::takeRestarts() {
    std::vector<Start> starts;
    if (refused_.empty())
        return starts;
    for (auto& [partition, position] : positions_) {
        if (position.isOpen && refused_.contains(&position))
            starts.push_back({&position, position.next});
    }
    if (!moveIntoLog(starts))
        return {};
    refused_.clear();
    return starts;
}

/// A group whose offset stayed before the marks would seem to have missed messages once those expire.
void ReadPositions::passMarks(Position& position, int64_t offset) {
    offset = stopsAtEnd_ ? std::min(offset, position.range.end) : offset;
    if (position.isOpen && offset > position.next) {
        position.next = offset;
        pastMarks_.insert(&position);
    }
}

std::vector<KafkaRange> ReadPositions::takePassedMarks() {
    std::vector<KafkaRange> passed;
    std::erase_if(pastMarks_, [&](const Position* position) {
        const bool isWritten = position->writtenEnd == position->handedEnd;
        if (isWritten)
            passed.push_back({position->range.topic, position->range.partition, 0, position->next});
        return isWritten;
    });
    return passed;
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
            if (message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
                continue;
            // The last offsets of a partition may be those of a transaction's marks, which are no messages.
            passMarks(of(*message), message->offset);
            if (stopsAtEnd_)
                close(of(*message));
            continue;
        }
        silence_ = {};
        Position& position = of(*message);
        const bool isWanted = position.isOpen && (!stopsAtEnd_ || message->offset < position.range.end);
        if (stopsAtEnd_ && message->offset + 1 >= position.range.end) {
            passMarks(position, message->offset);
            close(position);
        }
        if (!isWanted && open_ == 0)
            break;
        if (!isWanted)
            continue;
        position.next = position.handedEnd = message->offset + 1;
        if (!visit({&position.range, message->offset, rd_kafka_message_timestamp(message.get(), nullptr),
                    bytesAt(message->key, message->key_len), bytesAt(message->payload, message->len)}))
            break;
    }
    if (stopsAtEnd_ && silence_ > std::chrono::milliseconds(client_.timeoutMs()))
        client_.fail(RD_KAFKA_RESP_ERR__TIMED_OUT, "read to the end");
}

}
