#include "connections/kafka/module/kafka_client.h"

#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

class TopicWriter : public KafkaWriter {
public:
    TopicWriter(const Json& settings, const std::string& topic, const RunContext& run)
        : task_("write to " + inQuotes(topic)), run_(run),
          client_(settings, RD_KAFKA_PRODUCER, {},
                  {this, [](rd_kafka_conf_t* conf) { rd_kafka_conf_set_dr_msg_cb(conf, onDelivery); }}),
          topic_(client_.topic(topic)),
          mostBytes_(std::min(client_.numberOf("message.max.bytes") - framingBytes,
                              // A message that the queue has no room for would wait for ever.
                              client_.numberOf("queue.buffering.max.kbytes") * 1024)) {}

    /// After a failure, what has not gone yet is not sent.
    ~TopicWriter() override {
        rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(client_.get(), 0);
    }

    size_t mostBytes() const override { return mostBytes_; }

    void send(std::optional<std::string_view> key, std::string_view payload) override {
        const char* keyBytes = !key ? nullptr : key->empty() ? "" : key->data();
        while (rd_kafka_produce(topic_.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                                const_cast<char*>(payload.data()), payload.size(), keyBytes,
                                key ? key->size() : 0, nullptr) != 0) {
            if (const rd_kafka_resp_err_t error = rd_kafka_last_error();
                error != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
                client_.checkAlive();
                client_.fail(error, task_);
            }
            rd_kafka_poll(client_.get(), waitMs);
            checkDeliveries();
            client_.checkAlive();
        }
    }

    void confirm() override {
        while (rd_kafka_flush(client_.get(), waitMs) == RD_KAFKA_RESP_ERR__TIMED_OUT) {
            checkDeliveries();
            client_.checkAlive();
        }
        checkDeliveries();
    }

private:
    static constexpr int waitMs = 50;
    static constexpr int64_t framingBytes = 128;

    /// Called inside a poll. It is the only place where a failure shows.
    static void onDelivery(rd_kafka_t*, const rd_kafka_message_t* message, void* opaque) {
        if (auto& writer = KafkaClient::ownerOf<TopicWriter>(opaque);
            writer.failure_ == RD_KAFKA_RESP_ERR_NO_ERROR)
            writer.failure_ = message->err;
    }

    void checkDeliveries() const {
        run_.throwIfStopping();
        client_.check(failure_, task_);
    }

    const std::string task_;
    const RunContext& run_;
    rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
    KafkaClient client_;
    TopicHandle topic_;
    const size_t mostBytes_;
};

}

std::unique_ptr<KafkaWriter> startTopicWriter(const Json& settings, const std::string& topic,
                                              const RunContext& run) {
    return std::make_unique<TopicWriter>(settings, topic, run);
}

}
