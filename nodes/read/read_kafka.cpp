#include "connections/formats/inference/cell_types.h"
#include "connections/kafka/kafka_type.h"
#include "connections/kafka/message_block.h"
#include "connections/storage/first_rows_wait.h"
#include "nodes/read/kafka_source.h"
#include "nodes/read/table_source.h"
#include "nodes/table_settings.h"
#include "nodes/traits/sources.h"
#include "runtime/run/result_cache.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using Ranges = std::vector<KafkaRange>;

std::vector<std::string> topicsOf(const BindContext& node) {
    std::vector<std::string> topics;
    for (const Json& topic : node["topics"].items()) {
        if (std::ranges::count(topics, topic.text()) == 0)
            topics.push_back(topic.text());
    }
    if (topics.empty() == node["topic"].text().empty())
        throw SettingError("topic", Message::of("give either one {} or a list of {}.", SettingKey{"topic"},
                                                SettingKey{"topics"}));
    return topics.empty() ? std::vector{node["topic"].text()} : topics;
}

int64_t sampledOfEach(const Ranges& ranges) {
    return std::max<int64_t>(1000 / std::ssize(ranges), 20);
}

Ranges oldestOf(Ranges ranges) {
    for (KafkaRange& range : ranges)
        range.end = std::min(range.end, range.first + sampledOfEach(ranges));
    return ranges;
}

Ranges newestOf(Ranges ranges) {
    for (KafkaRange& range : ranges)
        range.first = std::max(range.first, range.end - sampledOfEach(ranges));
    return ranges;
}

Ranges after(Ranges ranges) {
    for (KafkaRange& range : ranges)
        range.first = range.end;
    return ranges;
}

KafkaRequest requestOf(const BindContext& node, const Ranges& held) {
    const bool isFromLatest = node["startFrom"].text() == "latest";
    return {.ranges = isFromLatest ? after(held) : held,
            .stopsAtEnd = node["stopAtEnd"].isTrue(),
            .group = node["group"].text(),
            .isFromLatest = isFromLatest,
            .toleratesLoss = node["onLostMessages"].text() == "warn"};
}

/// What some topics held while the flow bound.
struct TopicSurvey {
    Ranges ranges;
    JsonSurvey keys;
};

/// Finds the keys of messages, in an order that does not depend on which partition answers first.
class MessageSurveyor {
public:
    explicit MessageSurveyor(const KafkaCluster& cluster) : cluster_(cluster) {}

    void read(const Ranges& ranges) {
        readKafkaRanges(cluster_, ranges, [this](const KafkaMessage& message) { add(message); });
    }

    void add(const KafkaMessage& message) {
        if (message.range != latest_ || block_.isFull(sampleRows))
            settle();
        if (block_.records().empty())
            partition_ = {message.range->topic, message.range->partition};
        latest_ = message.range;
        block_.add(message);
    }

    JsonSurvey survey() {
        settle();
        JsonSurvey all;
        for (const auto& entry : byPartition_) {
            for (const JsonSurvey::Key& key : entry.second.keys)
                all.key(key.name) += key;
            all.records += entry.second.records;
        }
        return all;
    }

    /// Why one of the messages, which is binary, cannot be read; or empty.
    const std::string& binaryProblem() const { return binaryProblem_; }

    /// Ends the block in hand, whose reader may be gone by the next message.
    void settle() {
        latest_ = nullptr;
        if (!block_.binaries().empty())
            binaryProblem_ = block_.binaries().begin()->second;
        if (!block_.records().empty())
            addToSurvey(byPartition_[partition_], block_.finish(0), partition_.first);
        block_ = MessageBlock();
    }

private:
    const KafkaCluster& cluster_;
    const KafkaRange* latest_ = nullptr;
    std::pair<std::string, int32_t> partition_;
    MessageBlock block_;
    std::map<std::pair<std::string, int32_t>, JsonSurvey> byPartition_;
    std::string binaryProblem_;
};

/// The oldest messages are those that a new group starts with, and the newest show what will come. A bounded
/// run also looks through all that it will read, as it does with a file.
TopicSurvey surveyTopics(const BindContext& node, const KafkaCluster& cluster,
                         const std::vector<std::string>& topics, const std::string& title) {
    const Environment& environment = node.references().environment();
    const Ranges ranges = cluster.ranges(topics);
    if (ranges.empty())
        throw RunError("{} has no partitions yet. Run the flow again once it has.", title);
    MessageSurveyor surveyor(cluster);
    const auto read = [&](const Ranges& part) {
        surveyor.read(part);
        surveyor.settle();
    };
    read(oldestOf(ranges));
    if (std::ranges::any_of(
            ranges, [&](const KafkaRange& range) { return range.end - range.first > sampledOfEach(ranges); }))
        read(newestOf(ranges));

    const bool isStream = !node["stopAtEnd"].isTrue();
    if (!isStream && !environment.sampleOnly) {
        const KafkaRequest request = requestOf(node, ranges);
        read(request.group.empty() ? request.ranges : cluster.unread(request));
    }
    const auto hasFirstRows = [&] {
        return surveyor.survey().records > 0 || !surveyor.binaryProblem().empty();
    };
    if (isStream && environment.onStream && !hasFirstRows()) {
        const std::unique_ptr<KafkaReader> reader =
            cluster.read({.ranges = after(ranges), .stopsAtEnd = false, .toleratesLoss = true});
        awaitFirstRows(environment, title, [&] {
            reader->take(std::chrono::milliseconds(50),
                         [&, left = sampleRows](const KafkaMessage& message) mutable {
                             surveyor.add(message);
                             return --left > 0;
                         });
            return hasFirstRows();
        });
    }
    JsonSurvey keys = surveyor.survey();
    keys.isStream = isStream;
    keys.isSample = isStream || environment.sampleOnly;
    if (keys.records == 0 && !surveyor.binaryProblem().empty() && node["types"].members().empty() &&
        (isStream || !node.isWired("error")))
        throw RunError("{} has no JSON objects: {}", title, surveyor.binaryProblem());
    if (keys.records == 0 && isStream && node["types"].members().empty())
        throw RunError("{} has no JSON objects yet, so the columns are unknown. Send it one, or name them in "
                       "{}.",
                       title, SettingKey{"types"});
    return {ranges, std::move(keys)};
}

BoundNode bindReadKafka(BindContext& node) {
    const std::vector<std::string> topics = topicsOf(node);
    const std::string title =
        fmt::format("the topic{} \"{}\"", topics.size() > 1 ? "s" : "", fmt::join(topics, "\", \""));
    const std::string& group = node["group"].text();
    const bool stopsAtEnd = node["stopAtEnd"].isTrue();
    const bool fromLatest = node["startFrom"].text() == "latest";
    const Environment& environment = node.references().environment();
    if (!stopsAtEnd)
        node.givesStream();
    if (!stopsAtEnd && environment.onStream)
        environment.onStream(title, false);

    const std::shared_ptr<const KafkaCluster> cluster = resolveKafka(node.settings(), node.resources);
    const auto survey = [&] {
        return std::make_shared<TopicSurvey>(surveyTopics(node, *cluster, topics, title));
    };
    const std::shared_ptr<const TopicSurvey> found =
        environment.sampleOnly && environment.resultCache
            ? environment.resultCache->get<TopicSurvey>(
                  fingerprintOf({"topics", title, cluster->resource(), stopsAtEnd}), survey)
            : survey();

    auto plan = std::make_shared<KafkaSourcePlan>(KafkaSourcePlan{
        cluster, requestOf(node, found->ranges), fromLatest ? newestOf(found->ranges) : found->ranges,
        JsonRows(found->keys, node["types"], title, node.settings())});
    plan->columns = plan->rows.schema();
    if (node["metadata"].isTrue())
        std::ranges::copy(kafkaMetadataColumns(), std::back_inserter(plan->columns));
    node.explain(fmt::format("reads {} ({} partition{}){}", title, found->ranges.size(),
                             found->ranges.size() == 1 ? "" : "s",
                             group.empty() ? "" : " in the group " + inQuotes(group)));
    if (group.empty() && fromLatest && stopsAtEnd)
        node.warn(
            R"(reads nothing: with no "group" it starts from the latest message, and "stopAtEnd" ends it there.)");
    else if (group.empty())
        node.remark(fmt::format("has no \"group\", so every run starts from the {} message",
                                node["startFrom"].text()));
    return {.start = [plan, typed = declareSourceColumns(node, plan->columns)](
                         RunContext& run) { return startKafkaSource(plan, columnsToRead(run, typed), run); },
            .properties = {.resumesFromBookmark = !group.empty()}};
}

}

NodeType readKafkaNode() {
    return {.type = "readKafka",
            .title = "Read Kafka",
            .category = "Read",
            .summary = "Reads JSON messages from topics, as a stream that runs until it is stopped.",
            .role = Role::Source,
            .outputs = {{"out", "A row for each message."}},
            .settings =
                Settings{connectionSetting("connectionId", "The `kafka` connection."),
                         topicSetting("The topic to read.", false),
                         {.key = "topics",
                          .kind = SettingKind::List,
                          .label = "Or topics",
                          .help = "Several topics, in place of `topic`.",
                          .advanced = true,
                          .parts = {{.kind = SettingKind::Text}}},
                         {.key = "group",
                          .label = "Group",
                          .help = "Runs in one group share the partitions, and go on after the last row that "
                                  "was written."},
                         {.key = "startFrom",
                          .kind = SettingKind::Choice,
                          .label = "Start from",
                          .help = "Where to start while the group has no offset.",
                          .defaultValue = "earliest",
                          .choices = {"earliest", "latest"},
                          .choiceLabels = {"Earliest", "Latest"}},
                         {.key = "stopAtEnd",
                          .kind = SettingKind::Bool,
                          .label = "Stop at the end",
                          .help = "Reads only the messages that are there at the start, as one would a file.",
                          .defaultValue = false},
                         {.key = "onLostMessages",
                          .kind = SettingKind::Choice,
                          .label = "If messages are lost",
                          .help = "Where messages expired unread, or the topic was made anew: `warn` goes on "
                                  "from the oldest that is there.",
                          .defaultValue = "fail",
                          .advanced = true,
                          .choices = {"fail", "warn"},
                          .choiceLabels = {"Fail", "Warn"}},
                         {.key = "metadata",
                          .kind = SettingKind::Bool,
                          .label = "Add key and offset",
                          .help = "Adds `kafka_topic`, `kafka_partition`, `kafka_offset`, `kafka_key` and "
                                  "`kafka_time`, and gives a row for a tombstone too.",
                          .defaultValue = false,
                          .advanced = true},
                         typesSetting()} +
                spellingSettings(),
            .bind = bindReadKafka,
            .traits = traitsOf(BookmarkSetting{"group"}),
            .keywords = {"consume", "topic", "stream"}};
}

}
