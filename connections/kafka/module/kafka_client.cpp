#include "connections/kafka/module/kafka_client.h"

#include "runtime/text/utf8.h"

#include <algorithm>
#include <array>
#include <thread>

namespace rowflow {
namespace {

struct Property {
    const char* name;
    const char* value;
};

constexpr Property safeForConsumers[] = {
    // The library commits in the background, and only what has been stored after a checkpoint.
    {"enable.auto.offset.store", "false"},
    // Otherwise it would pass over messages that are gone without a word.
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"}};
constexpr Property safeForProducers[] = {{"enable.idempotence", "true"}, {"acks", "all"}};

constexpr Property usualForAll[] = {{"client.id", "rowflow"}, {"socket.nagle.disable", "true"}};
constexpr Property usualForConsumers[] = {
    {"auto.commit.interval.ms", "200"},
    {"fetch.wait.max.ms", "25"},
    // A full queue stops fetching for up to a second, so this is also the most messages in a second.
    {"queued.min.messages", "500000"},
    {"queued.max.messages.kbytes", "49152"}};
constexpr Property usualForProducers[] = {{"partitioner", "murmur2_random"}};

/// Each stands for all that start with it.
constexpr std::pair<std::string_view, const char*> refusals[] = {
    {"plugin.", "it loads code"},
    {"ssl.engine.", "it loads code"},
    {"ssl.providers", "it loads code"},
    {"sasl.kerberos.kinit.", "it runs a program. Run kinit beforehand"},
    {"sasl.kerberos.min.time.", "it runs a program. Run kinit beforehand"},
    {"test.", "it is for testing the library"},
    {"bootstrap.servers", "the setting \"brokers\" does that"},
    {"metadata.broker.list", "the setting \"brokers\" does that"},
    {"group.id", "a reader's \"group\" does that"},
    {"auto.offset.reset", "a reader's \"startFrom\" does that"},
    {"enable.auto.", "offsets are committed only for rows that have been written"},
    {"auto.commit.enable", "offsets are committed only for rows that have been written"},
    {"offset.store.", "offsets are committed only for rows that have been written"},
    {"enable.partition.eof", "readers need it"},
    {"enable.idempotence", "messages could be lost or repeated"},
    {"acks", "messages could be lost"},
    {"request.required.acks", "messages could be lost"},
    {"delivery.report.", "messages could be lost"},
    {"transactional.id", "transactions are not supported"},
    {"log", "the log explains failures"}};

void setProperty(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
    std::array<char, 512> problem{};
    const rd_kafka_conf_res_t result =
        rd_kafka_conf_set(conf, name.c_str(), value.c_str(), problem.data(), problem.size());
    if (result == RD_KAFKA_CONF_UNKNOWN)
        throw SettingError("properties", fmt::format("librdkafka has no property {}.", inQuotes(name)));
    if (result != RD_KAFKA_CONF_OK) {
        // The value may be a secret.
        std::string reason = problem.data();
        if (const size_t at = value.empty() ? reason.npos : reason.find(value); at != reason.npos)
            reason.replace(at, value.size(), "…");
        throw SettingError("properties", fmt::format("librdkafka refuses {}: {}.", inQuotes(name), reason));
    }
}

void setProperties(rd_kafka_conf_t* conf, std::span<const Property> properties) {
    for (const Property& property : properties)
        setProperty(conf, property.name, property.value);
}

using ConfHandle = KafkaOwned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

std::string textIn(const rd_kafka_conf_t* conf, const char* property) {
    std::array<char, 64> value{};
    size_t size = value.size();
    rd_kafka_conf_get(conf, property, value.data(), &size);
    return value.data();
}

/// Bounds what the library buffers, but leaves room for the largest message.
void sizeBuffers(rd_kafka_conf_t* conf, bool consumes, const Json& properties) {
    const int64_t largest = std::stoll(textIn(conf, "message.max.bytes"));
    const char* property = consumes ? "fetch.max.bytes" : "queue.buffering.max.kbytes";
    const int64_t size =
        consumes ? std::max<int64_t>(largest, 8 << 20) : std::max<int64_t>(largest / 1024 + 1, 64 << 10);
    if (!properties.has(property))
        setProperty(conf, property, std::to_string(size));
}

/// The library gives the cause of a failed connection only as a line of its log.
bool isRefusal(std::string_view line) {
    const auto has = [line](std::string_view part) { return line.find(part) != line.npos; };
    // "Local: " starts the name of an error that no broker sent, such as a connection that broke.
    if (has("SASL authentication error") || has("mechanism handshake failed"))
        return !has("Local: ");
    // One of the addresses to start from may be out of date without harm.
    return !has("/bootstrap:") && (has("certificate") || has("receive.message.max.bytes"));
}

}

void checkKafkaProperties(const Json& properties) {
    const ConfHandle trial(rd_kafka_conf_new());
    for (const Json::Member& property : properties.members()) {
        // The library takes a topic's properties with this before them too.
        std::string_view name = property.key;
        name.remove_prefix(name.starts_with("topic.") ? 6 : 0);
        const auto isSame = [&](const Property& safe) {
            return name == safe.name && property.value.text() == safe.value;
        };
        // "earliest" is what a reader does anyway where a group has no offset.
        const bool isSafe = std::ranges::any_of(safeForConsumers, isSame) ||
                            std::ranges::any_of(safeForProducers, isSame) ||
                            isSame({"auto.offset.reset", "earliest"});
        for (const auto& [start, reason] : refusals) {
            if (name.starts_with(start) && !isSafe)
                throw SettingError("properties",
                                   fmt::format("{} cannot be set: {}.", inQuotes(property.key), reason));
        }
        setProperty(trial.get(), property.key, property.value.text());
    }
}

PartitionList partitionsAt(const std::vector<KafkaRange>& ranges, int64_t KafkaRange::*offset) {
    PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(ranges.size())));
    for (const KafkaRange& range : ranges)
        rd_kafka_topic_partition_list_add(list.get(), range.topic.c_str(), range.partition)->offset =
            range.*offset;
    return list;
}

bool isPassingTrouble(rd_kafka_resp_err_t error) {
    constexpr rd_kafka_resp_err_t passing[] = {RD_KAFKA_RESP_ERR__TRANSPORT,
                                               RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN,
                                               RD_KAFKA_RESP_ERR__RESOLVE,
                                               RD_KAFKA_RESP_ERR__TIMED_OUT,
                                               RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE,
                                               RD_KAFKA_RESP_ERR__WAIT_COORD,
                                               RD_KAFKA_RESP_ERR__MAX_POLL_EXCEEDED,
                                               RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT,
                                               RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
                                               RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                                               RD_KAFKA_RESP_ERR_BROKER_NOT_AVAILABLE,
                                               RD_KAFKA_RESP_ERR_REPLICA_NOT_AVAILABLE,
                                               RD_KAFKA_RESP_ERR_NETWORK_EXCEPTION,
                                               RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR,
                                               RD_KAFKA_RESP_ERR_FENCED_LEADER_EPOCH,
                                               RD_KAFKA_RESP_ERR_UNKNOWN_LEADER_EPOCH,
                                               RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE,
                                               RD_KAFKA_RESP_ERR_UNSTABLE_OFFSET_COMMIT,
                                               RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS,
                                               RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE,
                                               RD_KAFKA_RESP_ERR_NOT_COORDINATOR,
                                               RD_KAFKA_RESP_ERR_ILLEGAL_GENERATION,
                                               RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID,
                                               RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS};
    return std::ranges::count(passing, error) > 0;
}

KafkaClient::KafkaClient(const Json& settings, rd_kafka_type_t type, const std::string& group, Owner owner)
    : brokers_(settings["brokers"].text()), timeoutMs_(static_cast<int>(settings["timeoutMs"].toInt())),
      owner_(owner.object) {
    ConfHandle conf(rd_kafka_conf_new());
    const bool consumes = type == RD_KAFKA_CONSUMER;
    using Properties = std::span<const Property>;
    setProperties(conf.get(), usualForAll);
    setProperties(conf.get(), consumes ? Properties(usualForConsumers) : Properties(usualForProducers));
    if (!settings["user"].text().empty()) {
        setProperty(conf.get(), "security.protocol", "SASL_SSL");
        setProperty(conf.get(), "sasl.mechanisms", "PLAIN");
        setProperty(conf.get(), "sasl.username", settings["user"].text());
    }
    if (!settings["password"].text().empty())
        setProperty(conf.get(), "sasl.password", settings["password"].text());
    for (const Json::Member& property : settings["properties"].members())
        setProperty(conf.get(), property.key, property.value.text());
    setProperties(conf.get(), consumes ? Properties(safeForConsumers) : Properties(safeForProducers));
    sizeBuffers(conf.get(), consumes, settings["properties"]);
    // Otherwise the library passes the principal and the keytab to a shell.
    setProperty(conf.get(), "sasl.kerberos.min.time.before.relogin", "0");
    setProperty(conf.get(), "bootstrap.servers", brokers_);
    if (!group.empty())
        setProperty(conf.get(), "group.id", group);
    rd_kafka_conf_set_opaque(conf.get(), this);
    rd_kafka_conf_set_log_cb(conf.get(), noteTrouble);
    if (owner.configure)
        owner.configure(conf.get());

    std::array<char, 512> problem{};
    handle_.reset(rd_kafka_new(type, conf.get(), problem.data(), problem.size()));
    if (!handle_)
        throw RunError("cannot use Kafka at {}: {}. Check the connection's \"properties\".", brokers_,
                       problem.data());
    std::ignore = conf.release();
}

void KafkaClient::noteTrouble(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
    constexpr int errorLevel = 3;
    if (!handle || (level > errorLevel && std::string_view(facility) != "FAIL"))
        return;
    auto& client = *static_cast<KafkaClient*>(rd_kafka_opaque(handle));
    std::string_view line = text;
    if (const size_t thread = line.find("]: "); line.starts_with('[') && thread != line.npos)
        line.remove_prefix(thread + 3);
    const std::lock_guard lock(client.mutex_);
    if (!line.ends_with("brokers are down"))
        client.trouble_ = line;
    if (client.refusal_.empty() && std::string_view(facility) == "FAIL" && isRefusal(line))
        client.refusal_ = line;
}

std::string KafkaClient::textOf(const char* property) const {
    return textIn(rd_kafka_conf(get()), property);
}

int64_t KafkaClient::numberOf(const char* property) const {
    return std::stoll(textOf(property));
}

TopicHandle KafkaClient::topic(const std::string& name) const {
    TopicHandle handle(rd_kafka_topic_new(get(), name.c_str(), nullptr));
    if (!handle)
        fail(rd_kafka_last_error(), "use the topic " + inQuotes(name));
    return handle;
}

void KafkaClient::fail(rd_kafka_resp_err_t error, std::string_view what) const {
    checkAdmitted();
    const std::lock_guard lock(mutex_);
    throw BackendError("cannot {} on Kafka at {}: {}{}. Check the connection, and that it is allowed to.",
                       what, brokers_, rd_kafka_err2str(error),
                       trouble_.empty() ? "" : " (" + trouble_ + ')');
}

void KafkaClient::check(rd_kafka_resp_err_t error, std::string_view what) const {
    if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
        fail(error, what);
}

void KafkaClient::checkAlive() const {
    std::array<char, 512> problem{};
    check(rd_kafka_fatal_error(get(), problem.data(), problem.size()), "go on");
    checkAdmitted();
}

void KafkaClient::checkAdmitted() const {
    constexpr int firstWithSoundScram = 0x020601ff;
    const std::lock_guard lock(mutex_);
    if (refusal_.empty())
        return;
    std::string advice = R"(Check the connection's "user", "password" and "properties".)";
    if (textOf("sasl.mechanisms").starts_with("SCRAM") && rd_kafka_version() < firstWithSoundScram)
        advice += fmt::format(" Kafka 4 refuses even the right password over SCRAM from a librdkafka before "
                              "2.6.1, and this is {}: install a newer one, or log in with PLAIN over TLS.",
                              rd_kafka_version_str());
    throw BackendError("cannot connect to Kafka at {}: {}. {}", brokers_, refusal_, advice);
}

void KafkaClient::retry(std::string_view what, const std::function<rd_kafka_resp_err_t(int)>& attempt) const {
    using namespace std::chrono;
    const steady_clock::time_point end = steady_clock::now() + milliseconds(timeoutMs_);
    // The first is short, since a refused log-in looks to it like a broker that does not answer.
    rd_kafka_resp_err_t error = attempt(std::min(timeoutMs_, 1000));
    for (milliseconds pause(50); isPassingTrouble(error) && steady_clock::now() + pause < end;
         pause = std::min(pause * 2, 1000ms)) {
        checkAdmitted();
        const auto left = duration_cast<milliseconds>(end - steady_clock::now());
        std::this_thread::sleep_for(pause);
        error = attempt(static_cast<int>(left.count()));
    }
    check(error, what);
}

}
