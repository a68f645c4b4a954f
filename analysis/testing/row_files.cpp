#include "analysis/testing/row_files.h"

#include "analysis/results/view_runs.h"
#include "nodes/traits/export_settings.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

NodeEntry nodeForTestRows(const std::filesystem::path& file, Role role, const Registry& registry) {
    const NodeType* type = nodeForFile(file, role, registry);
    if (!type)
        throw FlowError("{} cannot hold a test's rows. End its name in .csv, .xlsx or .json.",
                        inQuotes(file.string()));
    const auto* exact = type->traits.find<VerbatimSettings>();
    NodeEntry node{.type = type->type, .config = exact ? exact->config : Json::object()};
    node.config.set("path", literalSetting(std::filesystem::absolute(file)));
    return node;
}

void refuseFailure(const Plan& plan, const RunReport& report) {
    if (report.status == RunStatus::Cancelled)
        throw Stopped();
    if (!report.problems.empty())
        throw RunError("{}", report.problems.front().text());
    for (size_t node = 0; node < report.nodes.size(); ++node) {
        if (const std::optional<Message>& error = report.nodes[node].firstError)
            throw RunError("{}", Problem{plan.nodes[node].id, plan.nodes[node].title(), *error}.text());
    }
}

}

std::map<PortName, RowView> rowsOfPorts(const Plan& plan, const std::vector<PortName>& ports,
                                        std::optional<uint64_t> most) {
    std::map<PortName, std::shared_ptr<RowStore>> stores;
    for (const PortName& port : ports) {
        const PlannedNode& node = plan.nodes[plan.findNode(port.node).value()];
        const std::optional<size_t> output =
            node.type ? findPort(node.type->outputs, port.port) : std::nullopt;
        stores[port] =
            std::make_shared<RowStore>(output ? node.outputs[*output].schema.value_or(Schema()) : Schema());
    }
    RunOptions options{.taps = ports,
                       .tapRows = most.value_or(0),
                       .dryRun = true,
                       .sampleRows = most,
                       .cancelled = &CancellationScope::flag()};
    if (!most) {
        options.onTap = [&](const PortName& port, const Batch& rows) {
            RowStore& store = *stores.at(port);
            return [&store, block = store.pack(rows)] { store.append(block); };
        };
    }
    RunReport report = Run(plan, options).execute();
    refuseFailure(plan, report);
    std::map<PortName, RowView> views;
    for (const auto& [port, store] : stores) {
        for (const Batch& rows : report.tapped[port])
            store->append(store->pack(rows));
        if (store->isFull())
            throw RunError("{} has more rows than there is room for. Test with fewer.", port.text());
        views[port] = {store};
    }
    return views;
}

NodeEntry readerOfTestRows(const std::filesystem::path& file, const Json& settings,
                           const Registry& registry) {
    NodeEntry reader = nodeForTestRows(file, Role::Source, registry);
    for (const auto& [key, value] : settings.members())
        reader.config.set(key, value);
    return reader;
}

Json typesSetting(const Schema& columns) {
    Json types = Json::object();
    for (const Field& column : columns) {
        // A type would take the currency off.
        if (column.type.spelling.units.empty())
            types.set(column.name, typeName(column.type.type));
    }
    return types;
}

void writeTestRows(const RowView& rows, const std::filesystem::path& file, const Registry& registry) {
    writeRows(rows, nodeForTestRows(file, Role::Sink, registry), registry);
}

}
