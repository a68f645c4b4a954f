#include "connections/kafka/module/read_positions.h"

#include "runtime/text/utf8.h"

#include <condition_variable>
#include <thread>
#include <utility>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// Reads given partitions with the library's simple consumer, which has no group and so can commit nothing.
class PartitionReader : public KafkaReader {
public:
    PartitionReader(const Json& settings, const KafkaRequest& request)
        : client_(settings), positions_(client_, request), queue_(rd_kafka_queue_new(client_.get())) {
        for (const KafkaRange& range : request.ranges)
            start(positions_.of(range.topic, range.partition), range.first);
        if (!request.stopsAtEnd)
            watcher_ = std::jthread([this](const std::stop_token& stop) { watchPartitions(stop); });
    }

    void take(std::chrono::milliseconds wait, const Visit& visit) override {
        rd_kafka_poll(client_.get(), 0);
        client_.checkAlive();
        // Within an epoch, a failure here would take the rows before it along.
        if (wait > 0ms) {
            startAddedPartitions();
            for (const ReadPositions::Start& again : positions_.takeRestarts())
                start(*again.position, again.offset);
        }
        positions_.take(
            wait, [this](int waitMs) { return rd_kafka_consume_queue(queue_.get(), waitMs); }, visit);
    }

    bool hasEnded() const override { return positions_.areAllClosed(); }
    std::vector<std::string> losses() const override { return positions_.losses(); }

private:
    struct Started {
        Started(TopicHandle topic, int32_t partition) : topic(std::move(topic)), partition(partition) {}
        Started(const Started&) = delete;
        ~Started() { rd_kafka_consume_stop(topic.get(), partition); }

        TopicHandle topic;
        int32_t partition;
    };

    void start(ReadPositions::Position& position, int64_t offset) {
        const KafkaRange& range = position.range;
        started_.erase(&position);
        positions_.close(position);
        positions_.open(position, offset);
        if (!position.isOpen)
            return;
        TopicHandle topic = client_.topic(range.topic);
        if (rd_kafka_consume_start_queue(topic.get(), range.partition, offset, queue_.get()) != 0)
            client_.fail(rd_kafka_last_error(), "read " + inQuotes(range.topic));
        started_.try_emplace(&position, std::move(topic), range.partition);
    }

    void startAddedPartitions() {
        const std::lock_guard lock(mutex_);
        for (const auto& [topic, count] : std::exchange(partitionCounts_, {})) {
            for (int32_t partition = 0; partition < count; ++partition) {
                if (ReadPositions::Position& position = positions_.of(topic, partition); !position.isOpen)
                    start(position, 0);
            }
        }
    }

    /// On a thread of its own, so that no message waits for the answers.
    void watchPartitions(const std::stop_token& stop) {
        constexpr int waitMs = 3000;
        const std::chrono::milliseconds usual(client_.numberOf("topic.metadata.refresh.interval.ms"));
        const auto interval = usual > 0ms && usual < 5s ? usual : 5000ms;
        std::condition_variable_any never;
        std::unique_lock lock(mutex_);
        while (!never.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
            lock.unlock();
            const rd_kafka_metadata_t* found = nullptr;
            rd_kafka_metadata(client_.get(), 0, nullptr, &found, waitMs);
            const MetadataHandle metadata(found);
            lock.lock();
            for (int index = 0; metadata && index < metadata->topic_cnt; ++index)
                partitionCounts_[metadata->topics[index].topic] = metadata->topics[index].partition_cnt;
        }
    }

    KafkaClient client_;
    ReadPositions positions_;
    QueueHandle queue_;
    std::map<const ReadPositions::Position*, Started> started_;

    std::mutex mutex_;
    /// By topic, what the watcher has found since the last look.
    std::map<std::string, int32_t> partitionCounts_;
    std::jthread watcher_;
};

}

std::unique_ptr<KafkaReader> startPartitionReader(const Json& settings, const KafkaRequest& request) {
    return std::make_unique<PartitionReader>(settings, request);
}

}
