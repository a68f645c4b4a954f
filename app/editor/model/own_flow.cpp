#include "app/editor/model/own_flow.h"

#include "analysis/testing/row_files.h"
#include "app/editor/model/flow_excerpt.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/inner_types.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/tidy_layout.h"
#include "runtime/flow/reach.h"
#include "runtime/os/staged_file.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

class FlowDivider {
public:
    FlowDivider(FlowEdit& edit, const Selection& selection, const Plan& plan)
        : edit_(edit), flow_(edit.flow), selection_(selection), plan_(plan),
          inner_(excerptOf(flow_, edit.registry, selection)) {}

    std::string divide(const std::filesystem::path& path) {
        refuseWhatCannotMove();
        const QRectF bounds = boundsOf(inner_, edit_.registry);
        const std::string name = path.filename();
        NodeEntry user = newNodeOf(flowUserType(edit_.registry));
        user.name = name.substr(0, name.rfind(flowSuffix));
        user.position = snapped(bounds.topLeft());
        user.config.set("path", pathFrom(flow_.origin.folder, path));
        Json parameters = Json::object();
        for (const auto& [parameter, fallback] : inner_.parameters.members())
            parameters.set(parameter, "${param:" + parameter + '}');
        if (!parameters.members().empty())
            user.config.set("parameters", parameters);
        id_ = edit_.add(std::move(user));
        passOnOrder();
        for (Edge& edge : flow_.edges)
            cut(edge);
        // Not by FlowEdit::remove, since no port loses its wire.
        std::erase_if(flow_.edges,
                      [&](const Edge& edge) { return isInside(edge.from.node) || isInside(edge.to.node); });
        edit_.remove({.nodes = selection_.nodes, .notes = selection_.notes});

        inner_.origin = flow_.origin;
        tidyLayout(inner_, edit_.registry);
        rebasePaths(inner_, edit_.registry, flow_.origin.folder, path.parent_path());
        StagedFile file(path);
        file.write(formatFlow(inner_));
        file.stage();
        file.commit();
        return id_;
    }

private:
    bool isInside(const std::string& id) const { return selection_.nodes.contains(id); }

    void refuseWhatCannotMove() const {
        for (const NodeEntry& node : inner_.nodes) {
            const NodeType& type = edit_.registry.nodeType(node.type);
            if (type.traits.find<FlowPort>() || type.traits.find<SetsParameters>())
                throw FlowError("{} belongs to this flow. Leave it out of the selection.",
                                inQuotes(node.shownName()));
        }
        for (const Edge& edge : flow_.edges) {
            if (isInside(edge.from.node) == isInside(edge.to.node))
                continue;
            const NodeEntry* from = flow_.findNode(edge.from.node);
            const NodeShape shape = from ? shapeOf(flow_, edit_.registry, *from) : NodeShape();
            if (const ShownPort* port = shape.find(edge.from.port, false);
                !port || port->kind == PortKind::Service)
                throw FlowError("Only rows can pass between flows. Select both ends of the wire from {}.",
                                inQuotes(edge.from.text()));
            if (isInside(edge.from.node) &&
                std::ranges::any_of(reachedFrom(flow_, edge.to.node),
                                    [&](const std::string& id) { return isInside(id); }))
                throw FlowError("Rows leave the selection for {} and come back. Select that too.",
                                inQuotes(edge.to.node));
        }
    }

    void passOnOrder() {
        std::set<std::string> earlier;
        for (NodeEntry& node : inner_.nodes) {
            changeAfter(node,
                        [&](const std::string& id) { return isInside(id) ? id : (earlier.insert(id), ""); });
        }
        for (NodeEntry& node : flow_.nodes)
            changeAfter(node, [&](const std::string& id) { return isInside(id) ? id_ : id; });
        if (!earlier.empty())
            flow_.findNode(id_)->config.set("after", Json::array({earlier.begin(), earlier.end()}));
    }

    Json sampleOf(const PortName& output) const {
        const std::optional<size_t> node = plan_.findNode(output.node);
        const std::optional<size_t> port = node && plan_.nodes[*node].type
                                               ? findPort(plan_.nodes[*node].type->outputs, output.port)
                                               : std::nullopt;
        const Schema columns = port ? plan_.nodes[*node].outputs[*port].schema.value_or(Schema()) : Schema();
        Json names = Json::array();
        for (const Field& column : columns)
            names.items().emplace_back(column.name);
        return columns.empty() ? Json::object()
                               : Json::object({{"columns", names}, {"types", typesSetting(columns)}});
    }

    /// All wires from one output share one port of the new flow.
    void cut(Edge& edge) {
        const bool entersFlow = isInside(edge.to.node);
        if (isInside(edge.from.node) == entersFlow)
            return;
        const auto [known, isNew] = ports_.try_emplace(edge.from);
        if (isNew) {
            const std::string stem = entersFlow                   ? "in"
                                     : edge.from.port == "error"  ? "errors"
                                     : edge.from.port == "notify" ? "events"
                                                                  : edge.from.port;
            known->second = FlowEdit(inner_, edit_.registry)
                                .add({.id = stem,
                                      .type = flowPortType(edit_.registry, entersFlow).type,
                                      .config = entersFlow ? sampleOf(edge.from) : Json::object()});
        }
        if (entersFlow)
            inner_.edges.push_back({{known->second, "out"}, edge.to});
        else if (isNew)
            inner_.edges.push_back({edge.from, {known->second, "in"}});
        if (!entersFlow)
            edge.from = {id_, known->second};
        else if (isNew)
            edge.to = {id_, known->second};
    }

    FlowEdit& edit_;
    FlowDocument& flow_;
    const Selection& selection_;
    const Plan& plan_;
    FlowDocument inner_;
    std::string id_;
    std::map<PortName, std::string> ports_;
};

}

std::string moveToOwnFlow(FlowEdit& edit, const Selection& selection, const std::filesystem::path& path,
                          const Plan& plan) {
    return FlowDivider(edit, selection, plan).divide(path);
}

}
