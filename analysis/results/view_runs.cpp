#include "analysis/results/view_runs.h"

#include "analysis/results/cell_conditions.h"
#include "analysis/results/view_source.h"
#include "connections/storage/compression.h"
#include "expressions/expression.h"
#include "nodes/traits/export_settings.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// A chain of nodes behind a view.
class ViewFlow {
public:
    ViewFlow(const RowView& view, ViewRows form, std::vector<NodeEntry> chain, Registry registry)
        : registry_(std::move(registry)) {
        registry_.add(viewSourceType("shown rows", view, form));
        FlowDocument flow{.nodes = {{"0", "shown rows"}}};
        for (NodeEntry& node : chain) {
            node.id = std::to_string(flow.nodes.size());
            flow.edges.push_back({{flow.nodes.back().id, "out"}, {node.id, "in"}});
            flow.nodes.push_back(std::move(node));
        }
        plan_ = bindFlow(flow, registry_, {.hasStandardStreams = false});
        refuse(plan_.problems);
    }

    const Schema& outputColumns() const { return plan_.nodes.back().outputs.front().schema.value(); }

    /// Goes on after row errors.
    RunReport tap(decltype(RunOptions::onTap) take) const {
        return run({.taps = {{plan_.nodes.back().id, "out"}}, .dryRun = true, .onTap = std::move(take)});
    }

    RunReport run(RunOptions options) const {
        options.cancelled = &CancellationScope::flag();
        RunReport report = Run(plan_, std::move(options)).execute();
        if (report.status == RunStatus::Cancelled)
            throw Stopped();
        refuse(report.problems);
        return report;
    }

private:
    static void refuse(const std::vector<Problem>& problems) {
        if (!problems.empty())
            throw RunError("{}", problems.front().message.fault());
    }

    Registry registry_;
    Plan plan_;
};

/// The rows that come out of the node, and a sentence on those that do not for an error.
std::pair<RowList, std::string> rowsThrough(const RowView& view, const NodeEntry& node, std::string_view fate,
                                            const Registry& registry) {
    const NodeEntry onlyNumbers{.type = "select",
                                .config = Json::object({{"columns", Json::array({numberColumn})}})};
    RowList rows;
    rows.reserve(view.rows());
    const RunReport report = ViewFlow(view, ViewRows::Numbered, {node, onlyNumbers}, registry)
                                 .tap([&](const PortName&, const Batch& batch) {
                                     return [&rows, batch] {
                                         const auto* numbers = batch.columns.front()->values<int64_t>();
                                         rows.insert(rows.end(), numbers, numbers + batch.rows);
                                     };
                                 });
    const NodeReport& own = report.nodes[1];
    const uint64_t errors = own.counts.outputs[registry.nodeType(node.type).errorPort()];
    return {std::move(rows),
            own.firstError ? fmt::format("{} {}: {}", countOf(errors, "row"), fate, own.firstError->fault())
                           : ""};
}

}

std::string Arrangement::orderBy() const {
    std::vector<std::string> terms;
    terms.reserve(order.size());
    for (const SortColumn& column : order)
        terms.push_back(quoteName(column.name) + (column.isDescending ? " DESC" : ""));
    return fmt::to_string(fmt::join(terms, ", "));
}

std::vector<NodeEntry> Arrangement::nodes(const Schema& columns) const {
    std::vector<std::string> tests = conditions;
    if (!search.empty())
        tests.push_back(containsAnywhere(columns, search));
    std::vector<NodeEntry> chain;
    if (!tests.empty())
        chain.push_back({.type = "filter", .config = Json::object({{"condition", allOf(tests)}})});
    if (!order.empty())
        chain.push_back({.type = "sort", .config = Json::object({{"orderBy", orderBy()}})});
    return chain;
}

ArrangedRows arrange(const std::shared_ptr<const RowStore>& store, const Arrangement& arrangement,
                     const Registry& registry) {
    const std::vector<NodeEntry> nodes = arrangement.nodes(store->schema());
    ArrangedRows arranged{{store}};
    RowView& view = arranged.view;
    if (arrangement.filters()) {
        auto [rows, warning] =
            rowsThrough(view, nodes.front(), "could not be tested, and left the view", registry);
        rows.shrink_to_fit();
        view.members = std::make_shared<const RowList>(std::move(rows));
        arranged.warnings.push_back(std::move(warning));
    }
    if (!arrangement.order.empty()) {
        const uint64_t members = view.rows();
        auto [rows, warning] =
            rowsThrough(view, nodes.back(), "could not be ordered, and went last", registry);
        if (!warning.empty()) {
            std::vector<bool> isPlaced(store->rows());
            for (const uint32_t row : rows)
                isPlaced[row] = true;
            for (uint64_t place = 0; place < members; ++place) {
                if (!isPlaced[view.rowAt(place)])
                    rows.push_back(view.rowAt(place));
            }
        }
        view.order = std::make_shared<const RowList>(std::move(rows));
        arranged.warnings.push_back(std::move(warning));
    }
    std::erase(arranged.warnings, "");
    return arranged;
}

std::shared_ptr<const RowStore> resultOf(const RowView& view, std::vector<NodeEntry> chain,
                                         const Registry& registry) {
    const ViewFlow flow(view, ViewRows::Plain, std::move(chain), registry);
    const auto result = std::make_shared<RowStore>(flow.outputColumns());
    const RunReport report = flow.tap([&](const PortName&, const Batch& batch) {
        return [&result, block = result->pack(batch)] { result->append(block); };
    });
    for (const NodeReport& node : report.nodes) {
        if (node.firstError)
            throw RunError("{}", node.firstError->fault());
    }
    return result;
}

const NodeType* nodeForFile(const std::string& path, Role role, const Registry& registry) {
    const std::string extension = formatExtension(path);
    const auto found = std::ranges::find_if(registry.nodeTypes(), [&](const NodeType& type) {
        return type.role == role && std::ranges::count(type.fileExtensions, extension) > 0;
    });
    return found == registry.nodeTypes().end() ? nullptr : &*found;
}

void writeRows(const RowView& view, const NodeEntry& sink, const Registry& registry) {
    ViewFlow(view, ViewRows::Plain, {sink}, registry).run({});
}

void exportRows(const RowView& view, const std::string& path, const Registry& registry) {
    const NodeType* writer = nodeForFile(path, Role::Sink, registry);
    if (!writer)
        throw FlowError("no node writes a file like {}. End its name in .csv, .xlsx or .json.",
                        inQuotes(path));
    const auto* forExport = writer->traits.find<ExportSettings>();
    Json config = forExport ? forExport->config : Json::object();
    config.set(std::ranges::find(writer->settings, SettingKind::OutputFile, &Setting::kind)->key,
               literalSetting(path));
    const ViewRows form = config["formulas"].text() == "text" ? ViewRows::WithoutFormulas : ViewRows::Plain;
    ViewFlow(view, form, {{.type = writer->type, .config = config}}, registry).run({});
}

}
