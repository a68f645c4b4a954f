#include "connections/formats/json/json_format.h"
#include "connections/kafka/kafka_type.h"
#include "connections/resolve_connection.h"
#include "expressions/expression_setting.h"
#include "nodes/table_settings.h"
#include "runtime/plan/plan.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

struct KafkaSinkPlan {
    std::shared_ptr<const KafkaCluster> cluster;
    std::string topic;
    JsonFormat format;
    /// Null for messages without keys.
    ExpressionPtr key;
    std::optional<size_t> lateKeysFrom;
};

/// Messages cannot be taken back, so all that is left to do for a commit is to know that they arrived.
class Deliveries : public Change {
public:
    explicit Deliveries(std::unique_ptr<KafkaWriter> writer) : writer(std::move(writer)) {}

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return {}; }
    void prepare() override { writer->confirm(); }
    void commit() override {}

    const std::unique_ptr<KafkaWriter> writer;
};

class KafkaSink : public Operator {
public:
    KafkaSink(std::shared_ptr<const KafkaSinkPlan> plan, RunContext& run)
        : plan_(std::move(plan)), run_(run),
          deliveries_(run.change<Deliveries>(fmt::format("topic of node {}", run.startingNode), [&] {
              return std::make_shared<Deliveries>(plan_->cluster->write(plan_->topic, run));
          })) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const auto messages = std::make_shared<Messages>(
            Messages{plan_->lateKeysFrom == output.origin() ? plan_->format.format(batch, *run_.lateKeys)
                                                            : plan_->format.format(batch),
                     plan_->key ? plan_->key->evaluate(batch, errors) : nullptr});
        const size_t mostBytes = deliveries_->writer->mostBytes();
        std::string_view lines = messages->lines.text();
        for (size_t row = 0; row < batch.rows; ++row) {
            const std::string_view payload = lines.substr(0, lines.find('\n'));
            lines.remove_prefix(payload.size() + 1);
            if (errors.has(row))
                continue;
            std::optional<std::string_view> key;
            if (messages->keys && !messages->keys->isNull(row))
                key = messages->keys->texts()[row];
            if (const size_t bytes = payload.size() + key.value_or("").size(); bytes > mostBytes)
                errors.add(row,
                           fmt::format("the message has {} bytes, and the most is {}. Raise the property "
                                       "\"message.max.bytes\", if the brokers allow it.",
                                       bytes, mostBytes));
            else
                messages->all.emplace_back(key, payload);
        }
        output.fail(batch, errors);
        output.inOrder(messages->lines.text().size(), [this, messages] {
            for (const auto& [key, payload] : messages->all)
                deliveries_->writer->send(key, payload);
        });
    }

private:
    struct Messages {
        OutputBuffer lines;
        ColumnPtr keys;
        std::vector<std::pair<std::optional<std::string_view>, std::string_view>> all;
    };

    std::shared_ptr<const KafkaSinkPlan> plan_;
    const RunContext& run_;
    std::shared_ptr<Deliveries> deliveries_;
};

BoundNode bindWriteKafka(BindContext& node) {
    const std::string& topic = node["topic"].text();
    const std::string& key = node["key"].text();
    const auto plan = std::make_shared<KafkaSinkPlan>(KafkaSinkPlan{
        resolveKafka(node.settings(), node.resources), topic, JsonFormat(namesOf(node.input()), true),
        key.empty() ? nullptr : compileSetting(node, "key", key, node.input(), Type::Text)});
    if (std::ranges::count(resolveConnection(node, "connectionId").connection->tables(), topic) == 0)
        node.warn(fmt::format("there was no topic {}, so the brokers must create it. Check its name.",
                              inQuotes(topic)));
    node.explain("sends a JSON message for each row to the topic " + inQuotes(topic));
    plan->lateKeysFrom = node.planned().lateKeysFrom;
    return {.start = [plan](RunContext& run) { return std::make_unique<KafkaSink>(plan, run); },
            .streams = true,
            .takesLateKeys = true};
}

}

NodeType writeKafkaNode() {
    return {.type = "writeKafka",
            .title = "Write Kafka",
            .category = "Write",
            .summary = "Sends each row to a topic as a JSON message. A failed run cannot take it back.",
            .role = Role::Sink,
            .inputs = {{"in", "The rows to send."}},
            .settings = {connectionSetting("connectionId", "The `kafka` connection."),
                         topicSetting("The topic to send to.", true),
                         {.key = "key",
                          .kind = SettingKind::Expression,
                          .label = "Key",
                          .help = "Messages with the same key go to the same partition, in order."}},
            .bind = bindWriteKafka,
            .keywords = {"produce", "publish", "topic", "stream"}};
}

}
