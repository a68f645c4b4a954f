#include "spark/task.h"

#include "runtime/run/run.h"
#include "spark/cluster.h"
#include "spark/exchange_nodes.h"
#include "spark/file_pieces.h"
#include "spark/sealed_order.h"
#include "spark/task_result.h"

#include <QCoreApplication>
#include <QDir>

#include <algorithm>
#include <fstream>
#include <thread>

namespace rowflow::spark {
namespace {

void readInput(const std::string& path, TaskState& task) {
    std::ifstream input(path, std::ios::binary);
    std::string ticket;
    std::string number;
    if (!std::getline(input, ticket) || !std::getline(input, number))
        throw RunError("The input is not that of a task. Only flowrun --spark starts this command.");
    task.order = openOrder(ticket);
    task.task = std::stoul(number);
    for (BlockHeader header{}; input.read(reinterpret_cast<char*>(&header), sizeof header);) {
        const uint64_t from = input.tellg();
        TaskState::Inbox& inbox = task.inboxes[header.exchange];
        inbox.blocks[header.sender][header.sequence] = {path, from, from + header.size};
        inbox.digest += header.digest;
        input.seekg(header.size, std::ios::cur);
    }
}

Environment adoptEnvironment(const Json& order) {
    if (const std::string version = QCoreApplication::applicationVersion().toStdString();
        version != order["version"].text())
        throw RunError("This worker has flowrun {}, and the driver has {}. Install the same on all machines.",
                       version, order["version"].text());
    // A worker need not have it, unless a path is relative; and then the path is named.
    std::error_code absent;
    std::filesystem::current_path(order["workingFolder"].text(), absent);
    for (const auto& [name, value] : order["variables"].members()) {
        if (value.isNull())
            ::unsetenv(name.c_str());
        else
            ::setenv(name.c_str(), value.text().c_str(), 1);
    }
    Environment environment{.folder = order["flowFolder"].text(),
                            .connections = order["connections"],
                            .connectionsFolder = order["connectionsFolder"].text(),
                            .readSecret = [&order](const std::string& name) {
                                const Json& secret = order["secrets"][name];
                                if (!secret.has("value"))
                                    throw RunError("{}", secret["error"].text());
                                return secret["value"].text();
                            }};
    environment.nowMicros = order["now"].toInt();
    for (const auto& [name, value] : order["parameters"].members())
        environment.parameters[name] = value.text();
    return environment;
}

/// A file that the driver writes, so that a Lookup's pattern is still refused if it matches that.
class DriversFile : public Change {
public:
    explicit DriversFile(std::string path) : path_(std::move(path)) {}

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return path_; }
    void prepare() override {}
    void commit() override {}

private:
    std::string path_;
};

void declareOutputs(BoundNode& first, const Json& paths) {
    first.start = [start = first.start, &paths](RunContext& run) {
        for (const Json& path : paths.items())
            run.change<DriversFile>("output " + path.text(),
                                    [&] { return std::make_shared<DriversFile>(path.text()); });
        return start(run);
    };
}

/// Each node that is the task's own has a type of its own, named as it is.
NodeType ownType(const std::string& type, const Json& entry, TaskState& task) {
    if (entry.has("route"))
        return {.type = type,
                .role = Role::Sink,
                .inputs = {{"in"}},
                .bind = [&entry, &task](BindContext& node) { return bindSender(node, entry, task); }};
    return {
        .type = type, .role = Role::Source, .outputs = {{"out"}}, .bind = [&entry, &task](BindContext& node) {
            return entry.has("pieces") ? bindPieces(node, entry, task.task) : bindReceiver(node, entry, task);
        }};
}

Tuning tuningOf(const Json& order) {
    const uint64_t memory = order["memoryLimit"].toInt();
    return {static_cast<unsigned>(order["threads"].toInt()), static_cast<size_t>(order["batchRows"].toInt()),
            order["rewrites"].isTrue(),
            memory > 0 ? memory : defaultMemoryLimit() / std::max(1U, std::thread::hardware_concurrency())};
}

Json failureIn(const Plan& plan, const Problem& problem, const Json& order) {
    const Json& standsFor = order["own"][problem.node]["standsFor"];
    Message message = problem.message;
    Json failure = Json::object({{"node", standsFor.isNull() ? problem.node : standsFor.text()},
                                 {"fix", std::exchange(message.fix, {})}});
    // The number of a row that was received is its place, which only the driver can put into words.
    if (const std::optional<Message::Row>& row = message.row; row && row->number >> placeBits != 0) {
        const Json& origin = order["own"][plan.nodes[row->origin].id];
        if (origin.isObject() && !origin.has("pieces"))
            failure.set("place", row->number);
    }
    failure.set("message", message.whole());
    return failure;
}

Json execute(Registry& registry, TaskState& task) {
    const Json& order = task.order;
    for (const auto& [id, entry] : order["own"].members())
        registry.add(ownType(entry["nodeType"].text(), entry, task));
    Plan plan = bindFlow(parseFlow(order["flow"]), registry, adoptEnvironment(order));
    for (PlannedNode& node : plan.nodes) {
        if (node.bound && order["writers"].has(node.id))
            sendTextOf(*node.bound, order["writers"][node.id], task);
    }
    if (std::optional<BoundNode>& first = plan.nodes.front().bound)
        declareOutputs(*first, order["outputs"]);
    const RunReport report = Run(plan, {tuningOf(order)}).execute();
    Json nodes = Json::object();
    for (size_t node = 0; node < plan.nodes.size(); ++node) {
        if (plan.nodes[node].type)
            nodes.set(plan.nodes[node].id, nodeResult(plan, node, report.nodes[node]));
    }
    return Json::object(
        {{"nodes", nodes},
         {"sent", task.sent},
         {"failure", report.problems.empty() ? Json() : failureIn(plan, report.problems.front(), order)}});
}

/// The job fails for the earliest row, so once a task has failed, only those before it need to run.
bool followsFailedTask(const QDir& marks, const TaskState& task) {
    return task.order["isInOrder"].isTrue() &&
           std::ranges::any_of(marks.entryList({"failed-*"}, QDir::Dirs), [&](const QString& mark) {
               return mark.section('-', 1).toULongLong() < task.task;
           });
}

}

void runTask(Registry registry, const std::string& inputPath,
             const std::function<void(std::string_view)>& write) {
    TaskState task{.write = write};
    readInput(inputPath, task);
    const QDir marks(QFile::decodeName(task.order["marksFolder"].text().c_str()));
    Json result = followsFailedTask(marks, task) ? Json::object() : execute(registry, task);
    if (!result["failure"].isNull()) {
        // A task that runs again for its lost blocks has no one to tell, so Spark must see it fail.
        if (marks.exists("done"))
            throw RunError("Node \"{}\": {}", result["failure"]["node"].text(),
                           result["failure"]["message"].text());
        marks.mkdir(QString("failed-%1").arg(task.task));
    }
    result.set("task", task.task);
    const std::string text = result.compact();
    const BlockHeader header{static_cast<uint32_t>(text.size()), BlockHeader::result};
    write({reinterpret_cast<const char*>(&header), sizeof header});
    write(text);
}

}
