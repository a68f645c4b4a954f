#include "runtime/plan/node_type.h"

#include <algorithm>

namespace rowflow {
namespace {

class BatchWiseOperator : public Operator {
public:
    explicit BatchWiseOperator(std::function<void(const Batch&, Output&)> transform)
        : transform_(std::move(transform)) {}

    void process(size_t, const Batch& batch, Output& output) override { transform_(batch, output); }

private:
    std::function<void(const Batch&, Output&)> transform_;
};

}

Lineage sameColumns(size_t count) {
    Lineage lineage;
    for (size_t column = 0; column < count; ++column)
        lineage.emplace_back(InputColumn{0, column});
    return lineage;
}

Needs passesThrough(std::vector<size_t> used) {
    return [used = std::move(used)](size_t, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
        for (const ColumnSet& output : outputs) {
            for (size_t column = 0; column < std::min(needed.size(), output.size()); ++column)
                needed[column] = needed[column] || output[column];
        }
        for (const size_t column : used) {
            if (column < needed.size())
                needed[column] = true;
        }
    };
}

BoundNode batchWise(std::function<void(const Batch&, Output&)> transform, Needs needs) {
    return {.start = [transform = std::move(transform)](
                         RunContext&) { return std::make_unique<BatchWiseOperator>(transform); },
            .needs = std::move(needs),
            .streams = true,
            .properties = {.rowWise = true}};
}

bool NodeType::hasPort(const Port& port, const Json& config) const {
    return applies({.onlyWhen = port.onlyWhen}, settings, config);
}

std::optional<size_t> findPort(const std::vector<Port>& ports, std::string_view name) {
    const auto found = std::ranges::find(ports, name, &Port::name);
    return found == ports.end() ? std::nullopt : std::optional<size_t>(found - ports.begin());
}

std::optional<std::string> whyIncompatible(const Port& from, const Port& to) {
    if ((from.kind == PortKind::Service) == (to.kind == PortKind::Service))
        return std::nullopt;
    if (from.kind == PortKind::Service)
        return fmt::format("\"{}\" carries no rows, so it cannot feed \"{}\". {}", from.name, to.name,
                           from.help);
    return fmt::format("\"{}\" takes no rows, so \"{}\" cannot feed it. {}", to.name, from.name, to.help);
}

}
