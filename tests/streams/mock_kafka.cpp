#include "tests/streams/mock_kafka.h"

#include <stdexcept>

namespace rowflow::test {
namespace {

constexpr int patienceMs = 20'000;

rd_kafka_t* newClient(rd_kafka_type_t type, const std::map<std::string, std::string>& properties) {
    rd_kafka_conf_t* conf = rd_kafka_conf_new();
    rd_kafka_conf_set(conf, "log_level", "0", nullptr, 0);
    rd_kafka_conf_set(conf, "socket.nagle.disable", "true", nullptr, 0);
    for (const auto& [name, value] : properties)
        rd_kafka_conf_set(conf, name.c_str(), value.c_str(), nullptr, 0);
    return rd_kafka_new(type, conf, nullptr, 0);
}

void require(rd_kafka_resp_err_t error) {
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
        throw std::runtime_error(rd_kafka_err2str(error));
}

}

MockKafka::MockKafka(std::map<std::string, int> topics)
    : topics_(std::move(topics)),
      producer_(newClient(RD_KAFKA_PRODUCER, {{"test.mock.num.brokers", "1"}, {"batch.size", "100000"}})),
      cluster_(rd_kafka_handle_mock_cluster(producer_)) {
    for (const auto& [topic, partitions] : topics_)
        require(rd_kafka_mock_topic_create(cluster_, topic.c_str(), partitions, 1));
}

MockKafka::~MockKafka() {
    rd_kafka_destroy(producer_);
}

void MockKafka::send(const std::string& topic, Text payload, Text key) {
    rd_kafka_topic_t* handle = rd_kafka_topic_new(producer_, topic.c_str(), nullptr);
    const int partition = key ? RD_KAFKA_PARTITION_UA : sent_++ % topics_.at(topic);
    while (rd_kafka_produce(handle, partition, RD_KAFKA_MSG_F_COPY,
                            payload ? const_cast<char*>(payload->data()) : nullptr,
                            payload ? payload->size() : 0, key ? key->data() : nullptr, key ? key->size() : 0,
                            nullptr) != 0) {
        if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
            require(rd_kafka_last_error());
        flush();
    }
    rd_kafka_topic_destroy(handle);
}

void MockKafka::flush() const {
    require(rd_kafka_flush(producer_, patienceMs));
}

rd_kafka_t* MockKafka::newConsumer(const std::string& group) const {
    return newClient(RD_KAFKA_CONSUMER, {{"bootstrap.servers", brokers()},
                                         {"group.id", group},
                                         {"enable.auto.commit", "false"},
                                         {"enable.partition.eof", "true"},
                                         {"fetch.wait.max.ms", "5"}});
}

std::vector<std::string> MockKafka::messages(const std::string& topic) const {
    rd_kafka_t* consumer = newConsumer("test reader");
    rd_kafka_topic_t* handle = rd_kafka_topic_new(consumer, topic.c_str(), nullptr);
    std::vector<std::string> all;
    for (int partition = 0; partition < topics_.at(topic); ++partition) {
        rd_kafka_consume_start(handle, partition, 0);
        for (bool hasMore = true; hasMore;) {
            rd_kafka_message_t* message = rd_kafka_consume(handle, partition, patienceMs);
            hasMore = message && message->err == RD_KAFKA_RESP_ERR_NO_ERROR;
            if (hasMore)
                all.push_back(
                    std::string(std::string_view(static_cast<char*>(message->key), message->key_len))
                        .append(" ")
                        .append(static_cast<char*>(message->payload), message->len));
            if (message)
                rd_kafka_message_destroy(message);
        }
        rd_kafka_consume_stop(handle, partition);
    }
    rd_kafka_topic_destroy(handle);
    rd_kafka_destroy(consumer);
    return all;
}

int64_t MockKafka::committed(const std::string& topic, const std::string& group) const {
    rd_kafka_t* consumer = newConsumer(group);
    rd_kafka_topic_partition_list_t* list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add_range(list, topic.c_str(), 0, topics_.at(topic) - 1);
    require(rd_kafka_committed(consumer, list, patienceMs));
    int64_t sum = 0;
    for (int index = 0; index < list->cnt; ++index)
        sum += std::max<int64_t>(list->elems[index].offset, 0);
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(consumer);
    return sum;
}

void MockKafka::commit(const std::string& topic, const std::string& group, int partition,
                       int64_t offset) const {
    rd_kafka_t* consumer = newConsumer(group);
    rd_kafka_topic_partition_list_t* list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic.c_str(), partition)->offset = offset;
    require(rd_kafka_commit(consumer, list, 0));
    rd_kafka_topic_partition_list_destroy(list);
    rd_kafka_destroy(consumer);
}

}
