#include "analysis/testing/row_files.h"
#include "analysis/testing/test_run.h"
#include "analysis/testing/tested_flow.h"
#include "runtime/text/utf8.h"

#include <QDateTime>
#include <QRegularExpression>

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

constexpr uint64_t mostGivenRows = 1000;

/// The outputs at which rows from outside enter what feeds the node.
std::vector<PortName> entrancesOf(const Plan& plan, size_t target) {
    std::set<PortName> entrances;
    std::set<size_t> seen;
    for (std::vector<size_t> pending{target}; !pending.empty();) {
        const PlannedNode& node = plan.nodes[pending.back()];
        pending.pop_back();
        for (const size_t index : node.inputWires) {
            const Wire& wire = plan.wires[index];
            const PlannedNode& from = plan.nodes[wire.from];
            if (!from.type || from.type->outputs[wire.fromPort].kind == PortKind::Service)
                continue;
            const bool isSource = from.type->role == Role::Source;
            if (isSource || from.type->role == Role::Sink || from.reach != Reach::Local)
                entrances.insert(
                    {from.id,
                     from.type
                         ->outputs[isSource && wire.fromPort == from.type->errorPort() ? 0 : wire.fromPort]
                         .name});
            else if (seen.insert(wire.from).second)
                pending.push_back(wire.from);
        }
    }
    return {entrances.begin(), entrances.end()};
}

bool hasEmptyText(const RowView& view) {
    std::vector<size_t> columns(view.schema().size());
    std::iota(columns.begin(), columns.end(), 0);
    for (size_t part = 0; part < view.parts(); ++part) {
        for (const ColumnPtr& cells : view.part(part, columns).columns) {
            for (size_t row = 0; cells->type().type == Type::Text && row < cells->size(); ++row) {
                if (!cells->isNull(row) && cells->texts()[row].empty())
                    return true;
            }
        }
    }
    return false;
}

/// CSV reads best in a diff, but cannot tell empty text from NULL.
std::string fileFor(const std::string& folder, const PortName& port, size_t number, const RowView& rows) {
    static const QRegularExpression unsafe("[^\\w.-]", QRegularExpression::UseUnicodePropertiesOption);
    return fmt::format("{}/{}-{}.{}", folder, number,
                       QString::fromStdString(port.text()).replace(unsafe, "_").toStdString(),
                       hasEmptyText(rows) ? "json" : "csv");
}

}

void makeTest(const std::filesystem::path& path, const FlowDocument& flow, const PortName& port,
              const Registry& registry, Environment environment) {
    namespace fs = std::filesystem;
    const std::string name = path.filename();
    if (!name.ends_with(FlowTest::ending))
        throw FlowError("the name of a test ends in {}.", FlowTest::ending);
    const std::string folder = name.substr(0, name.size() - FlowTest::ending.size()) + ".rows";
    const QDateTime now = QDateTime::fromSecsSinceEpoch(QDateTime::currentSecsSinceEpoch()).toUTC();
    environment.nowMicros = now.toMSecsSinceEpoch() * 1000;
    environment.showsInnerOutputs = true;
    const Plan plan = bindFlow(flow, registry, environment);
    const size_t target = plan.findNode(port.node).value();
    const PlannedNode& node = plan.nodes[target];
    if (node.inputWires.empty())
        throw FlowError("the rows of {} are what a test is given. Show those of a later node.",
                        inQuotes(node.name));
    if (node.reach != Reach::Local)
        throw FlowError("{} asks a server, and a test contacts none. Show the rows of a later node.",
                        inQuotes(node.name));

    FlowTest test{
        .path = path,
        .flow =
            fs::absolute(environment.flowFiles.at(0)).lexically_proximate(fs::absolute(path).parent_path()),
        .now = now.toString(Qt::ISODate).toStdString()};
    for (const auto& [parameter, value] : environment.parameters)
        test.parameters.set(parameter, value);
    for (const PortName& entrance : entrancesOf(plan, target)) {
        const RowView rows = rowsOfPorts(plan, {entrance}, mostGivenRows).at(entrance);
        test.given.push_back({entrance.text(), fileFor(folder, entrance, test.given.size() + 1, rows),
                              Json::object({{"types", typesSetting(rows.schema())}})});
        writeTestRows(rows, test.pathOf(test.given.back().file), registry);
    }
    environment.showsInnerOutputs = false;
    FlowTest::Rows& expected = test.expected.emplace_back(FlowTest::Rows{port.text()});
    const TestedFlow tested = bindTestedFlow(test, flow, registry, environment);
    expected.file =
        fileFor(folder, port, test.given.size() + 1, rowsOfPorts(tested.plan, tested.ports).begin()->second);
    runTest(test, flow, TestMode::Record, registry, std::move(environment));
    saveTest(test);
}

}
