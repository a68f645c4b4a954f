#include "nodes/named_lookups/kafka_lookup.h"

#include "connections/kafka/kafka_type.h"
#include "connections/kafka/message_framing.h"
#include "runtime/text/utf8.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace rowflow {
namespace {

/// The last payload of each key of a topic.
class TopicEntries {
public:
    TopicEntries() = default;
    /// Any message is later than these.
    explicit TopicEntries(const LookupMap& map) {
        for (size_t row = 0; row < map.size(); ++row)
            latest_.emplace(Place{map.keys()->texts()[row], -1},
                            Payload{INT64_MIN, std::string(map.values()->texts()[row])});
    }

    /// False for a message without a key.
    bool apply(const KafkaMessage& message) {
        if (!message.key)
            return false;
        Place place{textOf(message, "key", *message.key), message.range->partition};
        Payload payload{message.timeMs};
        if (message.payload && afterFraming(*message.payload) != "null")
            payload.text = textOf(message, "payload", *message.payload);
        latest_.insert_or_assign(std::move(place), std::move(payload));
        return true;
    }

    /// In the order of the keys, since that in which partitions answer is chance. What has been replaced or
    /// deleted is forgotten.
    LookupMapPtr settle(bool injective) {
        std::vector<Latest::value_type*> sorted;
        sorted.reserve(latest_.size());
        for (Latest::value_type& entry : latest_)
            sorted.push_back(&entry);
        std::ranges::sort(sorted, {}, [](const Latest::value_type* entry) {
            return std::tuple(std::string_view(entry->first.first), entry->second.timeMs,
                              entry->first.second);
        });
        LookupMap::Builder builder;
        for (size_t index = 0; index < sorted.size(); ++index) {
            auto& [place, payload] = *sorted[index];
            if (index + 1 < sorted.size() && sorted[index + 1]->first.first == place.first)
                payload.text.reset();
            else if (payload.text)
                builder.add(place.first, *payload.text);
        }
        boost::unordered::erase_if(latest_, [](const auto& entry) { return !entry.second.text; });
        return std::move(builder).finish(injective);
    }

private:
    /// A key moves to another partition when the topic gains some, and only the times order two partitions.
    using Place = std::pair<std::string, int32_t>;

    struct Payload {
        int64_t timeMs = 0;
        std::optional<std::string> text;
    };

    using Latest = boost::unordered_flat_map<Place, Payload>;

    static std::string textOf(const KafkaMessage& message, std::string_view part, std::string_view bytes) {
        std::optional<std::string> text = messageText(bytes);
        if (!text)
            throw RunError("{}, offset {}: the {} is {}. Use a topic of text or JSON.", message.range->name(),
                           message.offset, part, describeBinary(bytes));
        return std::move(*text);
    }

    Latest latest_;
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
            publish(entries.settle(false));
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

    NamedLookup lookup{entries.settle(settings["injective"].isTrue()),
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
