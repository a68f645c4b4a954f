#pragma once

#include <librdkafka/rdkafka.h>
// It needs the other first.
#include <librdkafka/rdkafka_mock.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rowflow::test {

/// librdkafka's mock cluster on loopback, with a client of its own. It keeps 5 MiB of each partition.
class MockKafka {
public:
    using Text = std::optional<std::string_view>;

    /// Each topic with its number of partitions.
    explicit MockKafka(std::map<std::string, int> topics);
    ~MockKafka();
    MockKafka(const MockKafka&) = delete;
    MockKafka& operator=(const MockKafka&) = delete;

    std::string brokers() const { return rd_kafka_mock_cluster_bootstraps(cluster_); }
    rd_kafka_mock_cluster_t* cluster() const { return cluster_; }

    /// Messages without a key go to the partitions in turn.
    void send(const std::string& topic, Text payload, Text key = {});
    void flush() const;

    /// The key, a space and the payload of each message, partition by partition.
    std::vector<std::string> messages(const std::string& topic) const;
    /// How many messages of the topic the group has committed.
    int64_t committed(const std::string& topic, const std::string& group) const;
    void commit(const std::string& topic, const std::string& group, int partition, int64_t offset) const;

private:
    rd_kafka_t* newConsumer(const std::string& group) const;

    std::map<std::string, int> topics_;
    rd_kafka_t* producer_;
    rd_kafka_mock_cluster_t* cluster_;
    int sent_ = 0;
};

}
