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

    /// Such as "orders[3]".
    std::string name() const { return fmt::format("{}[{}]", topic, partition); }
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
    /// Otherwise the ranges are of all partitions of their topics, and those that are added are read too.
    bool stopsAtEnd = true;
    /// Empty to read all the ranges, join nothing and commit nothing.
    std::string group;
    /// The ranges start after the messages that were there.
    bool isFromLatest = false;
    /// Where the next message is gone, reading goes on with the oldest and does not throw MessagesLost.
    bool toleratesLoss = false;
};

/// A partition no longer holds the offset at which reading was to go on.
class MessagesLost : public BackendError {
public:
    using BackendError::BackendError;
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
    /// A sentence for each loss that it has gone past.
    virtual std::vector<std::string> losses() const = 0;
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
    /// The ranges of a request with a group, each starting where the group would. It does not join.
    virtual std::vector<KafkaRange> unread(const KafkaRequest& request) const = 0;

    virtual std::unique_ptr<KafkaReader> read(const KafkaRequest& request) const = 0;
    virtual std::unique_ptr<KafkaWriter> write(const std::string& topic, const RunContext& run) const = 0;
};

}
