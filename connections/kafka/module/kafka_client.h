#pragma once

#include "connections/kafka/kafka_cluster.h"

#include <librdkafka/rdkafka.h>

namespace rowflow {

template <class T, auto Destroy>
using KafkaOwned = std::unique_ptr<T, std::integral_constant<decltype(Destroy), Destroy>>;

using PartitionList = KafkaOwned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;
using TopicHandle = KafkaOwned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using QueueHandle = KafkaOwned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using MessageHandle = KafkaOwned<rd_kafka_message_t, rd_kafka_message_destroy>;
using MetadataHandle = KafkaOwned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

/// The partitions of the ranges, each at the `offset` of its range.
PartitionList partitionsAt(const std::vector<KafkaRange>& ranges, int64_t KafkaRange::*offset);

inline std::span<rd_kafka_topic_partition_t> itemsOf(const rd_kafka_topic_partition_list_t& list) {
    return {list.elems, static_cast<size_t>(list.cnt)};
}

/// Throws SettingError if `properties` would load code, run a program or let messages be lost.
void checkKafkaProperties(const Json& properties);

/// One client of librdkafka, with the safe settings.
class KafkaClient {
public:
    /// The one that callbacks other than the client's own are for.
    struct Owner {
        void* object = nullptr;
        void (*configure)(rd_kafka_conf_t*) = nullptr;
    };

    KafkaClient(const Json& settings, rd_kafka_type_t type, const std::string& group, Owner owner);
    /// A consumer with no callbacks.
    explicit KafkaClient(const Json& settings, const std::string& group = {})
        : KafkaClient(settings, RD_KAFKA_CONSUMER, group, {}) {}
    KafkaClient(const KafkaClient&) = delete;
    KafkaClient& operator=(const KafkaClient&) = delete;

    /// From what a callback is given.
    template <class T>
    static T& ownerOf(void* opaque) {
        return *static_cast<T*>(static_cast<KafkaClient*>(opaque)->owner_);
    }

    rd_kafka_t* get() const { return handle_.get(); }
    int timeoutMs() const { return timeoutMs_; }
    int64_t numberOf(const char* property) const;
    TopicHandle topic(const std::string& name) const;

    /// Throws BackendError, which says that it cannot do `what`, and why.
    [[noreturn]] void fail(rd_kafka_resp_err_t error, std::string_view what) const;
    void check(rd_kafka_resp_err_t error, std::string_view what) const;
    /// Throws if the client has stopped for good, or a broker has turned it away.
    void checkAlive() const;
    /// Makes the attempt, which waits as many milliseconds as it is told, again while its trouble may pass
    /// and `timeoutMs` has not. Throws as `check` does.
    void retry(std::string_view what, const std::function<rd_kafka_resp_err_t(int)>& attempt) const;

private:
    static void noteTrouble(const rd_kafka_t* handle, int level, const char* facility, const char* text);
    std::string textOf(const char* property) const;
    void checkAdmitted() const;

    std::string brokers_;
    int timeoutMs_;
    void* owner_;
    mutable std::mutex mutex_;
    /// The library's latest complaint, which says more than an error's code.
    std::string trouble_;
    /// The first complaint that no new connection would mend. The library itself would try for ever.
    std::string refusal_;
    KafkaOwned<rd_kafka_t, rd_kafka_destroy> handle_;
};

/// Whether the library will get over it by itself.
bool isPassingTrouble(rd_kafka_resp_err_t error);

std::unique_ptr<KafkaReader> startPartitionReader(const Json& settings, const KafkaRequest& request);
std::unique_ptr<KafkaReader> startGroupReader(const Json& settings, const KafkaRequest& request);
std::unique_ptr<KafkaWriter> startTopicWriter(const Json& settings, const std::string& topic,
                                              const RunContext& run);

}
