// A plugin with one of each kind of part, and with faults that a setting or a variable turns on.

#include <rowflow/plugin.h>

// The manual has named these since the first release, so they stay where they are.
#include <runtime/columns/schema.h>
#include <runtime/errors.h>
#include <runtime/flow/settings.h>
#include <runtime/functions/row_body.h>
#include <runtime/plan/bind_context.h>
#include <runtime/plan/node_type.h>
#include <runtime/run/operator.h>
#include <runtime/run/run_context.h>
#include <runtime/tables/connection.h>
#include <runtime/tables/table.h>

#include <cstdlib>
#include <fstream>
#include <utility>

using namespace rowflow;

namespace {

/// Leaves a trace as soon as any of this library's code runs.
const bool leftTrace = std::getenv("SAMPLE_TRACE") && std::ofstream(std::getenv("SAMPLE_TRACE"));

BoundNode bindScale(BindContext& node) {
    const int64_t factor = node["factor"].toInt();
    const auto countGiven = [](Rest<Text> values) {
        int64_t count = 0;
        for (size_t i = 0; i < values.size(); ++i)
            count += values[i] ? 1 : 0;
        return count;
    };
    return rowWise(node, {{node["as"].text(), {"value"}, rowBody([factor](int64_t n) { return n * factor; })},
                          {"given", {"others"}, rowBody(countGiven)}});
}

void throwAsTold(const std::string& what) {
    if (what == "int")
        throw 42;
    throw std::runtime_error("the sample broke.");
}

BoundNode bindThrower(BindContext& node) {
    const std::string when = node["when"].text();
    const std::string what = node["what"].text();
    if (when == "bind")
        throwAsTold(what);
    if (when != "withoutOutput")
        node.setOutput("out", node.input());
    return batchWise([what](const Batch&, Output&) { throwAsTold(what); });
}

class SquareScan : public Scan {
public:
    SquareScan(std::vector<size_t> columns, size_t count) : columns_(std::move(columns)), count_(count) {}

    Task next() override {
        if (std::exchange(isDone_, true))
            return {};
        return [this] {
            Batch rows{{}, count_};
            for (const size_t power : columns_) {
                const auto column = makeColumn({Type::Int}, count_);
                for (size_t n = 0; n < count_; ++n)
                    column->values<int64_t>()[n] = static_cast<int64_t>(power == 0 ? n : n * n);
                rows.columns.push_back(column);
            }
            return ScanResult{rows};
        };
    }

private:
    std::vector<size_t> columns_;
    size_t count_;
    bool isDone_ = false;
};

class SquareTable : public Table {
public:
    explicit SquareTable(size_t count) : count_(count) {}

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the squares"; }
    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext&) const override {
        return std::make_unique<SquareScan>(columns, count_);
    }

private:
    Schema schema_{{"n", {Type::Int}}, {"square", {Type::Int}}};
    size_t count_;
};

class SquareConnection : public Connection {
public:
    explicit SquareConnection(size_t count) : count_(count) {}

    std::string resource() const override { return "squares"; }
    std::vector<std::string> tables() const override { return {}; }
    TablePtr open(const TableRequest&) const override { return std::make_shared<SquareTable>(count_); }

private:
    size_t count_;
};

}

void rowflow::registerPlugin(Plugin& plugin) {
    plugin.functions.add({"IS_EVEN(n)", "Whether 2 divides a whole number.", "IS_EVEN(42)", "true"},
                         {rowBody([](int64_t n) { return n % 2 == 0; })});
    plugin.functions.add({"TWICE(n)", "Doubles a whole number.", "TWICE(21)", "42"}, {rowBody([](int64_t n) {
                             if (n == 13)
                                 throwAsTold("int");
                             return 2 * n;
                         })});
    plugin.add(
        {.type = "scale",
         .inputs = {{"in"}},
         .outputs = {{"out"}},
         .settings = {{.key = "value", .kind = SettingKind::Expression, .required = true},
                      {.key = "factor", .kind = SettingKind::Integer, .defaultValue = 10, .minimum = 1},
                      {.key = "as", .defaultValue = "scaled"},
                      {.key = "others",
                       .kind = SettingKind::List,
                       .parts = {{.kind = SettingKind::Column, .takesSets = true}}}},
         .bind = bindScale});
    plugin.add({.type = "thrower",
                .inputs = {{"in"}},
                .outputs = {{"out"}},
                .settings = {{"when"}, {"what"}},
                .bind = bindThrower});
    plugin.add({.type = "squares",
                .settings = {{.key = "count", .kind = SettingKind::Integer, .defaultValue = 5}},
                .create = [](const Json& settings, const Environment&) {
                    return std::make_shared<SquareConnection>(settings["count"].toInt());
                }});

    const std::string fault = std::getenv("SAMPLE_FAULT") ? std::getenv("SAMPLE_FAULT") : "";
    if (fault == "function")
        plugin.functions.add({"lower(n)"}, {rowBody([](int64_t n) { return n; })});
    else if (fault == "unbound")
        plugin.add({.type = "unbound", .inputs = {{"in"}}});
    else if (!fault.empty())
        throwAsTold(fault);
}
