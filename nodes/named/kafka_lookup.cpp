#include "nodes/named/kafka_lookup.h"

#include "connections/kafka/kafka_type.h"
#include "connections/kafka/message_block.h"
#include "runtime/text/utf8.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace rowflow {
namespace {

/// The last payload of each key of a topic.
class TopicEntries {
public:
    TopicEntries() = default;
    explicit TopicEntries(const LookupMap& map) {
        for (size_t row = 0; row < map.size(); ++row)
            entries_.emplace(map.keys()->texts()[row], map.values()->texts()[row]);
    }

    /// False for a message without a key.
    bool apply(const KafkaMessage& message) {
        if (!message.key)
            return false;
        if (firstInvalidUtf8(*message.key) || firstInvalidUtf8(message.payload.value_or("")))
            throw RunError("{}, offset {}: the key or the payload is not UTF-8 text. Use a topic of texts.",
                           MessageBlock::partitionName(*message.range), message.offset);
        if (message.payload)
            entries_[std::string(*message.key)] = *message.payload;
        else
            entries_.erase(std::string(*message.key));
        return true;
    }

    /// In the order of the keys, since that in which partitions answer is chance.
    LookupMapPtr map(bool injective) const {
        std::vector<std::pair<std::string_view, std::string_view>> sorted(entries_.begin(), entries_.end());
        std::ranges::sort(sorted);
        LookupMap::Builder builder;
        for (const auto& [key, value] : sorted)
            builder.add(key, value);
        return std::move(builder).finish(injective);
    }

private:
    boost::unordered_flat_map<std::string, std::string> entries_;
};

void followTopic(KafkaReader& reader, TopicEntries entries, const LiveLookup::Publish& publish,
                 const std::stop_token& stop) {
    using Clock = std::chrono::steady_clock;
    bool hasChanged = false;
    for (Clock::time_point due; !stop.stop_requested();) {
        reader.take(std::chrono::milliseconds(50), [&, left = 100'000](const KafkaMessage& message) mutable {
            hasChanged = entries.apply(message) || hasChanged;
            return --left > 0;
        });
        if (const Clock::time_point start = Clock::now(); hasChanged && start >= due) {
            // Two keys may share a value between the messages that swap them.
            publish(entries.map(false));
            hasChanged = false;
            // However large the map is, making it anew takes at most a fifth of one core.
            due = start + (Clock::now() - start) * 5;
        }
    }
}

}

NamedLookup loadKafkaLookup(const Json& settings, FlowResources& flow) {
    const std::shared_ptr<const KafkaCluster> cluster = resolveKafka(settings, flow);
    std::vector<KafkaRange> ranges = cluster->ranges({settings["topic"].text()});
    TopicEntries entries;
    uint64_t keyless = 0;
    readKafkaRanges(*cluster, ranges,
                    [&](const KafkaMessage& message) { keyless += entries.apply(message) ? 0 : 1; });

    NamedLookup lookup{entries.map(settings["injective"].isTrue()),
                       "the topic " + inQuotes(settings["topic"].text())};
    if (keyless > 0)
        lookup.warnings.push_back(
            fmt::format("leaves out {} message{} with no key.", keyless, keyless == 1 ? "" : "s"));
    for (KafkaRange& range : ranges)
        range.first = range.end;
    lookup.live = std::make_shared<LiveLookup>(
        lookup.map, [cluster, ranges, first = lookup.map](const LiveLookup::Publish& publish,
                                                          const std::stop_token& stop) {
            followTopic(*cluster->read({ranges, false}), TopicEntries(*first), publish, stop);
        });
    return lookup;
}

}
