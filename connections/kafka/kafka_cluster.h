#pragma once

#include "runtime/tables/connection.h"

#include <chrono>

namespace rowflow {

/// The offsets from `first` up to `end` in one partition.
struct KafkaRange {
    std::string topic;
    int32_t partition = 0;
    int64_t first = 0;
    int64_t end = 0;
};

struct KafkaMessage {
    /// Lives as long as the reader.
    const KafkaRange* range;
    int64_t offset;
    /// Negative where it has none.
    int64_t timeMs;
    /// These live until the visit is over.
    std::optional<std::string_view> key;
    std::optional<std::string_view> payload;
};

struct KafkaRequest {
    /// Where to start in each partition, unless the group has come further.
    std::vector<KafkaRange> ranges;
    bool stopsAtEnd = true;
    /// Empty to read all the ranges, join nothing and commit nothing.
    std::string group;
};

/// One thread at a time uses it. Its methods throw BackendError.
class KafkaReader {
public:
    /// Gives whether it wants more.
    using Visit = std::function<bool(const KafkaMessage&)>;

    virtual ~KafkaReader() = default;
    /// Visits the messages that are at hand, waiting up to `wait` for the first.
    virtual void take(std::chrono::milliseconds wait, const Visit& visit) = 0;
    virtual bool hasEnded() const = 0;
    /// Has the group go on from the `end` of each range. The last call waits until the broker knows.
    virtual void acknowledge(const std::vector<KafkaRange>& /*done*/, bool /*isLast*/) {}
};

/// One thread at a time uses it. Its methods throw BackendError, or Stopped.
class KafkaWriter {
public:
    virtual ~KafkaWriter() = default;
    /// For a key and a payload together. Any thread may ask.
    virtual size_t mostBytes() const = 0;
    /// Waits while too many messages are under way.
    virtual void send(std::optional<std::string_view> key, std::string_view payload) = 0;
    /// Returns once the brokers have every message.
    virtual void confirm() = 0;
};

/// A connection of the type `kafka`, whose `tables` are its topics.
class KafkaCluster : public Connection {
public:
    /// All that each partition of the topics holds now.
    virtual std::vector<KafkaRange> ranges(const std::vector<std::string>& topics) const = 0;
    /// The ranges, each starting where the group would if it has committed an offset. It joins no group.
    virtual std::vector<KafkaRange> unread(std::vector<KafkaRange> ranges,
                                           const std::string& group) const = 0;

    virtual std::unique_ptr<KafkaReader> read(const KafkaRequest& request) const = 0;
    virtual std::unique_ptr<KafkaWriter> write(const std::string& topic, const RunContext& run) const = 0;
};

}
