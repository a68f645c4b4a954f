#include "spark/stage_order.h"

#include "nodes/flow_outputs.h"
#include "nodes/schema_json.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "runtime/scheduler/early_stop.h"
#include "spark/exchange_nodes.h"
#include "spark/json_lists.h"
#include "spark/routing.h"
#include "spark/shared_connections.h"

#include <QCoreApplication>
#include <QRegularExpression>

#include <algorithm>

namespace rowflow::spark {
namespace {

std::string ownName(std::string_view what, size_t number) {
    return fmt::format("{}{} {}", ownPrefix, what, number);
}

Json slotsJson(Slots numbering) {
    return Json::object({{"first", numbering.first}, {"count", numbering.count}});
}

class OrderWriter {
public:
    OrderWriter(const JobState& job, size_t stage)
        : job_(job), plan_(job.plan), index_(stage), stage_(job.layout.stages[stage]) {}

    Json write() {
        flow_.parameters = job_.flow.parameters;
        flow_.connections = connectionsOfTask(job_, index_, job_.flow.connections);
        flow_.lookups = job_.flow.lookups;
        flow_.lookupServer = job_.flow.lookupServer;
        flow_.rewrites = job_.flow.rewrites;
        for (const size_t exchange : stage_.inputs)
            addReceiver(exchange);
        for (const size_t node : stage_.nodes)
            addNode(node);
        for (const size_t exchange : stage_.outputs)
            addSender(exchange);

        const Environment& environment = plan_.references->environment();
        Json parameters = Json::object();
        for (const auto& [name, value] : environment.parameters)
            parameters.set(name, value);
        Json order = Json::object({{"version", QCoreApplication::applicationVersion().toStdString()},
                                   {"flow", Json::parse(formatFlow(flow_))},
                                   {"connections", connectionsOfTask(job_, index_, environment.connections)},
                                   {"parameters", parameters},
                                   {"workingFolder", std::filesystem::current_path().string()},
                                   {"flowFolder", environment.folder.string()},
                                   {"connectionsFolder", environment.connectionsFolder.string()},
                                   {"jobFolder", job_.folder},
                                   {"marksFolder", job_.marksFolder(index_)},
                                   {"isInOrder", !isShuffledByKey()},
                                   {"now", job_.plan.resources->now.micros},
                                   {"threads", job_.tuning.threads},
                                   {"batchRows", job_.tuning.batchRows},
                                   {"rewrites", job_.tuning.rewrites},
                                   {"memoryLimit", job_.tuning.memoryLimit}});
        addReferences(order, environment);
        Json& outputs = order.set("outputs", Json::array());
        for (const FlowOutput& output : outputsOf(plan_)) {
            if (output.node->phase == 0)
                outputs.items().emplace_back(output.path);
        }
        order.set("own", std::move(own_));
        order.set("writers", std::move(writers_));
        return order;
    }

private:
    const Exchange& exchangeAt(size_t exchange) const { return job_.layout.exchanges[exchange]; }
    bool isShuffledByKey() const {
        return !stage_.inputs.empty() && exchangeAt(stage_.inputs.front()).route == Route::Hashed;
    }
    size_t tasksOf(size_t stage) const { return job_.stages[stage].tasks; }

    /// The values of the variables and secrets that the stage names, as the driver has them.
    static void addReferences(Json& order, const Environment& environment) {
        static const QRegularExpression reference(R"(\$\{(env|secret):(.*?)(:-|\}))");
        Json variables = Json::object();
        Json secrets = Json::object();
        const QString text = QString::fromStdString(order["flow"].compact() + order["connections"].compact());
        for (const QRegularExpressionMatch& found : reference.globalMatch(text)) {
            const std::string name = found.captured(2).toStdString();
            if (found.captured(1) == "env") {
                const char* value = std::getenv(name.c_str());
                variables.set(name, value ? Json(value) : Json());
                continue;
            }
            try {
                secrets.set(name, Json::object({{"value", environment.readSecret(name)}}));
            } catch (const Error& error) {
                secrets.set(name, Json::object({{"error", error.what()}}));
            }
        }
        order.set("variables", variables);
        order.set("secrets", secrets);
    }

    Json& addOwn(const std::string& id, Json entry) {
        const std::string type = ownName("node", own_.members().size());
        flow_.nodes.push_back({id, type});
        entry.set("nodeType", type);
        return own_.set(id, std::move(entry));
    }

    Json endOf(size_t index) const {
        const Exchange& exchange = exchangeAt(index);
        const PlannedNode& node = plan_.nodes[exchange.node];
        return Json::object({{"exchange", index},
                             {"standsFor", node.id},
                             {"columns", schemaJson(*node.outputs[exchange.port].schema)},
                             {"carried", listJson(markedIn(job_.layout.columnsOf(plan_, exchange)))}});
    }

    static std::vector<size_t> inputsOrdering(const PlannedNode& node, size_t port) {
        const auto& ordering = findTrait<CarriesPositions>(node)->inputsOrdering;
        return ordering ? ordering(node, port) : std::vector<size_t>{0};
    }

    /// For a wire into a partitioned node.
    bool ordersAnyPort(const Wire& wire) const {
        const PlannedNode& node = plan_.nodes[wire.to];
        for (size_t port = 0; port < node.type->notifyPort(); ++port) {
            if (std::ranges::count(inputsOrdering(node, port), wire.input) > 0)
                return true;
        }
        return false;
    }

    void addReceiver(size_t index) {
        const Exchange& exchange = exchangeAt(index);
        Json& receiver = addOwn(ownName("in", index), endOf(index));
        receiver.set("numbering", slotsJson({0, allSlots}));
        if (exchange.route == Route::Hashed && ordersAnyPort(plan_.wires[*exchange.wire]))
            receiver.set("positionColumn", ownName("position", plan_.wires[*exchange.wire].input));
        if (exchange.route == Route::Staged) {
            receiver.set("ranges", rangesOf(job_.staged.at(index)));
            return;
        }
        std::vector<uint64_t> digests(tasksOf(index_));
        for (const Json& sent : job_.sentInto(index))
            std::ranges::transform(digests, numbersIn<uint64_t>(sent["digests"]), digests.begin(),
                                   std::plus());
        receiver.set("digests", listJson(digests));
    }

    Json rangesOf(const StagedRows& staged) const {
        const size_t tasks = tasksOf(index_);
        const auto startOf = [&](size_t task) {
            const size_t mark = (staged.marks.size() * task + tasks - 1) / tasks;
            return mark < staged.marks.size() ? staged.marks[mark] : staged.all.to;
        };
        Json ranges = Json::array();
        for (size_t task = 0; task < tasks; ++task)
            ranges.items().push_back(rangeJson({staged.all.path, startOf(task), startOf(task + 1)}));
        return ranges;
    }

    /// Where the rows of a port of the whole flow are in this stage's.
    PortName portFor(size_t node, size_t port, std::optional<size_t> wire = std::nullopt) const {
        if (job_.layout.stageOf[node] == index_)
            return {plan_.nodes[node].id, plan_.nodes[node].type->outputs[port].name};
        const auto own = std::ranges::find_if(
            stage_.inputs, [&](size_t exchange) { return exchangeAt(exchange).wire == wire; });
        return {ownName("in", own == stage_.inputs.end() ? stage_.inputs.front() : *own), "out"};
    }

    void addNode(size_t index) {
        const PlannedNode& node = plan_.nodes[index];
        if (node.inputWires.empty()) {
            addOwn(node.id, job_.stages[index_].files).set("numbering", slotsJson(job_.numbering[index]));
            return;
        }
        Json& config = flow_.nodes.emplace_back(*job_.flow.findNode(node.id)).config;
        config.remove("maxErrors");
        if (isShuffledByKey() && index == stage_.nodes.front()) {
            if (const auto& adapt = findTrait<CarriesPositions>(node)->adapt)
                firstOutputsPosition_ = adapt(node, config, firstOutputsPosition_);
        }
        for (const size_t wire : node.inputWires) {
            const Wire& ends = plan_.wires[wire];
            flow_.edges.push_back(
                {portFor(ends.from, ends.fromPort, wire), {node.id, node.type->inputs[ends.toPort].name}});
        }
    }

    void addSender(size_t index) {
        const Exchange& exchange = exchangeAt(index);
        if (exchange.route == Route::Formatted) {
            const std::string& id = plan_.nodes[exchange.node].id;
            // Workers need not see the folder of the real file.
            flow_.findNode(id)->config.set("path", "/dev/null");
            writers_.set(id, Json::object({{"exchange", index}}));
            return;
        }
        const std::string id = ownName("out", index);
        flow_.edges.push_back(
            {exchange.route == Route::Gathered ? bestRowsOf(exchange) : portFor(exchange.node, exchange.port),
             {id, "in"}});
        Json& sender = addOwn(id, endOf(index));
        sender.set("route", static_cast<int>(exchange.route));
        if (!exchange.isShuffle())
            return;
        sender.set("parts", tasksOf(exchange.to));
        if (exchange.route == Route::Restored)
            sender.set("positions", positionsAt(exchange));
        else
            describeReader(sender, index);
    }

    /// Where only Limits read sorted rows, and no event has their counts, no task need send more than they
    /// take.
    PortName bestRowsOf(const Exchange& exchange) {
        PortName port = portFor(exchange.node, exchange.port);
        const PlannedNode& node = plan_.nodes[exchange.node];
        if (!findTrait<OnlySorts>(node) || exchange.port != 0 || !job_.tuning.rewrites)
            return port;
        const uint64_t wanted = rowsTakenFrom(plan_, node);
        if (wanted > INT64_MAX)
            return port;
        flow_.nodes.push_back(
            {.id = ownName("limit", 0), .type = "limit", .config = Json::object({{"count", wanted}})});
        flow_.edges.push_back({port, {flow_.nodes.back().id, "in"}});
        return {flow_.nodes.back().id, "out"};
    }

    void describeReader(Json& sender, size_t index) const {
        const Exchange& exchange = exchangeAt(index);
        const Wire& wire = plan_.wires[*exchange.wire];
        const PlannedNode& reader = plan_.nodes[wire.to];
        const Properties& properties = reader.bound->properties;
        sender.set("orderBy", properties.orderedBy);
        if (exchange.route == Route::Ranged) {
            std::vector<Json> samples;
            for (const Json& sent : job_.sentInto(stage_.inputs.front()))
                samples.push_back(sent["sample"]);
            sender.set("bounds", KeySample::bounds(samples, tasksOf(exchange.to)));
        } else if (exchange.route != Route::Hashed) {
            size_t ranks = 0;
            for (const size_t other : job_.layout.stages[exchange.to].inputs) {
                if (other == index)
                    sender.set("firstRank", ranks);
                ranks += tasksOf(exchangeAt(other).from);
            }
            sender.set("ranks", ranks);
        } else {
            // Of two inputs, the one that is read first is the target of the keys, and goes last here.
            const auto sideOf = [&](const Wire& ends) {
                return ends.input == reader.bound->firstInput ? reader.inputWires.size() - 1 : 0;
            };
            Json sides = Json::array(std::vector<Json>(reader.inputWires.size()));
            for (const size_t other : reader.inputWires) {
                const Wire& ends = plan_.wires[other];
                sides.items()[sideOf(ends)] = Json::object(
                    {{"columns", schemaJson(*plan_.nodes[ends.from].outputs[ends.fromPort].schema)},
                     {"keys", listJson((*properties.partitionedBy)[ends.input])}});
            }
            sender.set("sides", sides);
            sender.set("side", sideOf(wire));
            sender.set("nullKeysMatch", findTrait<CarriesPositions>(reader)->nullKeysMatch);
        }
    }

    /// The columns by which the rows of a port of a partitioned node get their order back.
    Json positionsAt(const Exchange& exchange) const {
        const PlannedNode& node = plan_.nodes[exchange.node];
        Json positions = Json::array();
        for (const size_t input : inputsOrdering(node, exchange.port)) {
            const auto feeding = std::ranges::find_if(stage_.inputs, [&](size_t other) {
                return plan_.wires[*exchangeAt(other).wire].input == input;
            });
            positions.items().push_back(
                Json::object({{"column", exchange.port == 0 && input == 0 ? firstOutputsPosition_
                                                                          : ownName("position", input)},
                              {"tasks", tasksOf(exchangeAt(*feeding).from)}}));
        }
        return positions;
    }

    const JobState& job_;
    const Plan& plan_;
    size_t index_;
    const Stage& stage_;
    FlowDocument flow_;
    Json own_ = Json::object();
    Json writers_ = Json::object();
    /// The column of a partitioned node's first output that has the positions of its first input.
    std::string firstOutputsPosition_ = ownName("position", 0);
};

}

Json orderFor(const JobState& job, size_t stage) {
    return OrderWriter(job, stage).write();
}

}
