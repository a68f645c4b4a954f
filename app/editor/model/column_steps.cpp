#include "app/editor/model/column_steps.h"

#include "app/editor/model/tidy_layout.h"
#include "expressions/expression.h"
#include "runtime/columns/convert.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/flow/reach.h"

namespace rowflow {
namespace {

NodeEntry stepOf(const char* type, std::string name, std::vector<Json::Member> config) {
    return {type, type, std::move(name), {}, Json::object(std::move(config))};
}

Json namedField(const std::string& name, const std::string& expression) {
    return Json::object({{"name", literalSetting(name)}, {"expression", expression}});
}

NodeEntry computeStep(const std::string& title, const std::string& name, const std::string& expression) {
    return stepOf("compute", title, {{"fields", Json::array({namedField(name, expression)})}});
}

std::string freeColumn(const Schema& columns, const std::string& stem) {
    return freeName(stem, "_",
                    [&](const std::string& name) { return findColumn(columns, name).has_value(); });
}

/// The separator that most cells have, and the most parts that it gives.
std::pair<std::string, size_t> likelySeparator(const Column& texts) {
    std::pair<std::string, size_t> best{",", 2};
    size_t mostCells = 0;
    for (const std::string separator : {";", "|", ",", " - ", "/", "@", ":", " ", "-", "_", "."}) {
        size_t cells = 0;
        size_t parts = 0;
        for (const std::string_view text : std::span(texts.texts(), texts.size())) {
            size_t own = 1;
            for (size_t at = text.find(separator); at != std::string_view::npos;
                 at = text.find(separator, at + separator.size()))
                ++own;
            cells += own > 1 ? 1 : 0;
            parts = std::max(parts, own);
        }
        // The earlier ones are seldom in a cell for another reason.
        if (cells > 2 * mostCells) {
            mostCells = cells;
            best = {separator, std::min<size_t>(parts, 10)};
        }
    }
    return best;
}

/// `wanted`, or the nearest place below it where a node covers neither another nor a wire.
Position placeOffWires(const FlowDocument& flow, const Registry& registry, QPointF wanted) {
    constexpr double clearance = 3 * NodeShape::grid;
    const std::map<std::string, NodeShape> shapes = shapesOf(flow, registry);
    std::vector<QRectF> wires;
    for (const Edge& edge : flow.edges) {
        if (!shapes.contains(edge.from.node) || !shapes.contains(edge.to.node))
            continue;
        const auto endAt = [&](const PortName& port, bool isInput) {
            return positionOf(*flow.findNode(port.node)) +
                   shapes.at(port.node).find(port.port, isInput)->centre();
        };
        wires.push_back(QRectF(endAt(edge.from, false), endAt(edge.to, true))
                            .normalized()
                            .adjusted(0, -clearance, 0, clearance));
    }
    for (;;) {
        const Position place = freePlace(flow, registry, wanted);
        const QRectF card(positionOf({.position = place}), NodeShape::usualSize());
        const auto covered =
            std::ranges::find_if(wires, [&](const QRectF& wire) { return wire.intersects(card); });
        if (covered == wires.end())
            return place;
        wanted.setY(covered->bottom() + 4 * NodeShape::grid);
        wires.erase(covered);
    }
}

}

NodeEntry ColumnSteps::filter(const std::string& condition) const {
    return stepOf("filter", "Filter " + column.name, {{"condition", condition}});
}

NodeEntry ColumnSteps::sort(bool isDescending) const {
    return stepOf("sort", "Sort by " + column.name,
                  {{"orderBy", quoteName(column.name) + (isDescending ? " DESC" : "")}});
}

NodeEntry ColumnSteps::rename(const std::string& name) const {
    return stepOf("select", "Rename " + column.name,
                  {{"rename", Json::object({{column.name, literalSetting(name)}})}});
}

NodeEntry ColumnSteps::remove() const {
    return stepOf("select", "Remove " + column.name, {{"drop", Json::array({literalSetting(column.name)})}});
}

NodeEntry ColumnSteps::changeType(Type type) const {
    const std::string name = quoteName(column.name);
    return computeStep(fmt::format("Make {} {}", column.name, typeName(type)), column.name,
                       type == Type::Decimal && column.type.type == Type::Text
                           ? fmt::format("TO_NUMBER({})", name)
                           : fmt::format("CAST({} AS {})", name, typeName(type)));
}

NodeEntry ColumnSteps::trim() const {
    return computeStep("Trim " + column.name, column.name, fmt::format("TRIM({})", quoteName(column.name)));
}

NodeEntry ColumnSteps::fillDown() const {
    return computeStep("Fill down " + column.name, column.name,
                       fmt::format("FILL_DOWN({})", quoteName(column.name)));
}

NodeEntry ColumnSteps::split(const ColumnPtr& examples, bool intoRows) const {
    const auto [separator, parts] = likelySeparator(*asText(examples));
    NodeEntry step = stepOf("split", "Split " + column.name,
                            {{"column", literalSetting(column.name)}, {"separator", separator}});
    Schema taken = columns;
    Json names = Json::array();
    for (size_t part = 1; part <= parts && !intoRows; ++part)
        names.items().emplace_back(literalSetting(
            taken.emplace_back(Field{freeColumn(taken, fmt::format("{}_{}", column.name, part))}).name));
    if (!intoRows)
        step.config.set("into", names);
    return step;
}

NodeEntry ColumnSteps::groupBy(const std::vector<std::string>& quantities) const {
    Json fields = Json::array({namedField(freeColumn(columns, "rows"), "COUNT(*)")});
    for (const std::string& name : quantities)
        fields.items().push_back(
            namedField(freeColumn(columns, "total_" + name), fmt::format("SUM({})", quoteName(name))));
    return stepOf("aggregate", "Group by " + column.name,
                  {{"groupBy", Json::array({quoteName(column.name)})}, {"fields", fields}});
}

NodeEntry ColumnSteps::pivot(const std::vector<std::string>& quantities) const {
    const Json field = quantities.empty() ? namedField("rows", "COUNT(*)")
                                          : namedField(quantities.back(),
                                                       fmt::format("SUM({})", quoteName(quantities.back())));
    return stepOf("pivot", "Pivot " + column.name,
                  {{"column", quoteName(column.name)}, {"fields", Json::array({field})}});
}

NodeEntry ColumnSteps::runningTotal() const {
    return computeStep("Running total of " + column.name, freeColumn(columns, "running_" + column.name),
                       fmt::format("SUM({}) OVER (ROWS UNBOUNDED PRECEDING)", quoteName(column.name)));
}

NodeEntry ColumnSteps::rank() const {
    return computeStep("Rank by " + column.name, freeColumn(columns, column.name + "_rank"),
                       fmt::format("RANK() OVER (ORDER BY {}{})", quoteName(column.name),
                                   isNumber(column.type.type) ? " DESC" : ""));
}

std::string addStep(FlowEdit& edit, const PortName& port, NodeEntry step, bool takesOver) {
    const NodeType& type = edit.registry.nodeType(step.type);
    const NodeEntry* from = edit.flow.findNode(port.node);
    if (!from)
        throw FlowError("That node is no longer there.");
    const QPointF place = positionOf(*from) + QPointF(NodeShape::pitch, 0);
    std::set<std::string> later;
    for (const Edge& edge : edit.flow.edges) {
        if (takesOver && edge.from == port)
            later.merge(reachedFrom(edit.flow, edge.to.node));
    }
    edit.move({later}, {NodeShape::pitch, 0});
    step.id = step.type;
    step.name = step.name.empty() ? type.title : step.name;
    step.position = takesOver ? freePlace(edit.flow, edit.registry, place)
                              : placeOffWires(edit.flow, edit.registry, place);
    std::string id = edit.add(std::move(step));
    // In place, since the order of a Union's wires counts.
    for (Edge& edge : edit.flow.edges) {
        if (takesOver && edge.from == port)
            edge.from = {id, type.outputs.front().name};
    }
    edit.wire({port, {id, type.inputs.front().name}});
    return id;
}

}
