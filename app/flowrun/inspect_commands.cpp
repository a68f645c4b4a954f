#include "app/flowrun/commands.h"
#include "app/flowrun/run_watcher.h"
#include "app/flowrun/text_table.h"
#include "runtime/columns/convert.h"
#include "runtime/os/log.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/plan/needed_columns.h"
#include "runtime/text/count_of.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

Plan planFor(const CommandLine& line, const Registry& registry) {
    Environment environment = line.environment();
    environment.showsInnerOutputs = line.command == "preview";
    Plan plan = bindFlow(loadFlow(line.arguments.front()), registry, environment);
    for (const PlannedNode& node : plan.nodes) {
        for (const std::string& warning : node.warnings)
            printLog("Warning: {}: {}\n", node.title(), warning);
    }
    return plan;
}

std::string typeText(const ColumnType& type) {
    return std::string(typeName(type.type)) + (type.sample.isGuess ? "?" : "");
}

/// What the rewrites change for the node.
std::vector<std::string> rewritesOf(const PlannedNode& node, const NeededColumns& needed) {
    std::vector<std::string> lines = node.rewrites;
    std::vector<std::string> unused;
    if (const std::optional<Schema>& schema = node.outputs.front().schema;
        schema && node.type->role == Role::Source) {
        for (size_t column = 0; column < schema->size(); ++column) {
            if (!needed.outputs.front()[column])
                unused.push_back(forTerminal((*schema)[column].name));
        }
    }
    if (!unused.empty())
        lines.push_back(fmt::format("leaves out the columns that nothing uses: {}", fmt::join(unused, ", ")));
    return lines;
}

void printNode(const Plan& plan, const PlannedNode& node, const std::vector<std::string>& rewrites) {
    fmt::print("{}\n", node.title());
    for (const size_t index : node.inputWires) {
        const Wire& wire = plan.wires[index];
        const PlannedNode& from = plan.nodes[wire.from];
        fmt::print("  {} <- {}.{}\n", node.type->inputs[wire.toPort].name, from.id,
                   from.type->outputs[wire.fromPort].name);
    }
    for (const size_t earlier : node.type->traits.find<JoinsFlows>() ? std::vector<size_t>() : node.after)
        fmt::print("  after {}\n", plan.nodes[earlier].id);
    for (const std::vector<std::string>* lines : {&node.explanation, &node.remarks}) {
        for (const std::string& text : *lines)
            fmt::print("  {}\n", text);
    }
    for (const std::string& text : rewrites)
        fmt::print("  rewrite: {}\n", text);
    for (size_t port = 0; port < node.outputs.size(); ++port) {
        const std::optional<Schema>& schema = node.outputs[port].schema;
        if (!schema || (port > 0 && node.outputs[port].wires.empty()) || port >= node.type->errorPort())
            continue;
        std::vector<std::string> columns;
        for (const Field& field : *schema)
            columns.push_back(forTerminal(field.name) + ' ' + typeText(field.type));
        fmt::print("  {}: {}\n", node.type->outputs[port].name, fmt::join(columns, ", "));
    }
}

/// The output that NODE[.PORT] means. An input, or a node without outputs, stands for the output that feeds
/// it.
std::pair<size_t, size_t> findOutput(const Plan& plan, const std::string& name) {
    const size_t dot = plan.findNode(name) ? std::string::npos : name.rfind('.');
    const std::string nodeName = name.substr(0, dot);
    const auto byName = std::ranges::find(plan.nodes, nodeName, &PlannedNode::name);
    const size_t index = plan.findNode(nodeName).value_or(byName - plan.nodes.begin());
    std::vector<std::string> known;
    if (index == plan.nodes.size()) {
        for (const PlannedNode& node : plan.nodes)
            known.push_back(node.id);
        throw UsageError("The flow has no node {}. {}", inQuotes(nodeName), suggestName(nodeName, known));
    }
    const PlannedNode& node = plan.nodes[index];
    if (!node.bound)
        return {index, 0};
    const std::string port = dot != std::string::npos      ? name.substr(dot + 1)
                             : node.type->errorPort() == 0 ? "in"
                                                           : node.type->outputs.front().name;
    for (const size_t wire : node.inputWires) {
        if (known.emplace_back(node.type->inputs[plan.wires[wire].toPort].name) == port)
            return {plan.wires[wire].from, plan.wires[wire].fromPort};
    }
    for (size_t output = 0; output < node.outputs.size(); ++output) {
        if (node.outputs[output].schema && known.emplace_back(node.type->outputs[output].name) == port)
            return {index, output};
    }
    throw UsageError("{} has no port {} with rows. {}", node.title(), inQuotes(port),
                     suggestName(port, known));
}

std::string rowsText(const Schema& schema, const std::vector<Batch>& batches) {
    constexpr size_t widest = 60;
    std::set<size_t> numbers;
    std::vector<std::string> names;
    std::vector<std::string> types;
    for (const Field& field : schema) {
        if (isNumber(field.type.type))
            numbers.insert(names.size());
        names.push_back(forTerminal(field.name, widest));
        types.push_back(typeText(field.type));
    }
    TextTable table(numbers);
    table.add(names);
    table.add(types);
    for (const Batch& batch : batches) {
        for (size_t row = 0; row < batch.rows; ++row) {
            std::vector<std::string> cells;
            for (const ColumnPtr& column : batch.columns) {
                const std::string text = column->isNull(row) ? "" : spell(*column, row);
                const bool needsQuotes =
                    text.empty() || text == "NULL" || text.front() == ' ' || text.back() == ' ';
                cells.push_back(column->isNull(row)
                                    ? "NULL"
                                    : forTerminal(needsQuotes ? '"' + text + '"' : text, widest));
            }
            table.add(std::move(cells));
        }
    }
    return table.text();
}

}

int checkCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, 1, "check FLOW");
    Plan plan = planFor(line, registry);
    std::erase_if(plan.problems, [](const Problem& problem) {
        if (problem.awaitsRun)
            printLog("Only a run can check this node and those after it, since earlier statements may make "
                     "its table. As it is now: {}\n",
                     problem.text());
        return problem.awaitsRun;
    });
    for (const PlannedNode& node : plan.nodes) {
        for (const std::string& remark : node.remarks)
            printLog("{}: {}.\n", node.title(), remark);
    }
    for (const std::string& name : plan.leftOut)
        printLog("Node {} is disabled, or behind one that is.\n", inQuotes(name));
    if (plan.problems.empty() && !line.quiet)
        printLog("{} is ready to run.\n", line.arguments.front());
    return printProblems(plan.problems);
}

int explainCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, 1, "explain FLOW");
    Plan plan = planFor(line, registry);
    if (line.tuning.rewrites && plan.resources)
        registry.planner(plan, {.showsCounts = false});
    const std::vector<NeededColumns> needed = neededColumns(plan, line.tuning.rewrites);
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        if (const PlannedNode& node = plan.nodes[index]; node.bound)
            printNode(plan, node,
                      line.tuning.rewrites ? rewritesOf(node, needed[index]) : std::vector<std::string>());
    }
    return printProblems(plan.problems);
}

int previewCommand(const CommandLine& line, const Registry& registry) {
    line.expectArguments(2, 2, "preview FLOW NODE[.PORT]");
    RunWatcher watcher(!line.quiet, [] {});
    const Plan plan = planFor(line, registry);
    const auto [index, port] = findOutput(plan, line.arguments[1]);
    const PlannedNode& node = plan.nodes[index];
    const PortName tap{node.id, node.type ? node.type->outputs[port].name : ""};
    // No limit on the rows read: a port that few rows reach should still show them.
    RunOptions options{line.tuning, {tap}, line.rows, true, std::numeric_limits<uint64_t>::max()};
    options.countsChanges = node.type && node.type->role == Role::Sink;
    if (options.countsChanges)
        options.sampleRows.reset();
    RunReport report = watcher.execute(plan, options);
    if (report.status != RunStatus::Succeeded) {
        const int status = printProblems(report.problems);
        return report.status == RunStatus::Cancelled ? Interrupted : status;
    }

    fmt::print("{}", rowsText(node.outputs[port].schema.value_or(Schema()), report.tapped[tap]));
    std::fflush(stdout);
    if (const std::string changes = options.countsChanges && node.type->summaryOf
                                        ? node.type->summaryOf(report.nodes[index].extras.details)
                                        : "";
        !changes.empty())
        printLog("{}: a run would have {}.\n", node.name, changes);
    if (!line.quiet) {
        for (const std::string& text : node.explanation)
            printLog("{}: {}\n", node.name, text);
        const uint64_t rows = report.nodes[index].counts.outputs[port];
        if (report.nodes[index].sampled || rows > line.rows)
            printLog("These are the first {} rows; --rows shows more.\n", digitsOf(line.rows));
    }
    for (size_t other = 0; other < plan.nodes.size(); ++other) {
        if (const std::optional<Message>& error = report.nodes[other].firstError)
            printLog("A run would fail: {}: {}\n", plan.nodes[other].title(), error->whole());
        if (report.nodes[other].usesSample)
            printLog("{}\n", sampleWarning(plan.nodes[other], report.nodes[other]));
    }
    return Success;
}

}
