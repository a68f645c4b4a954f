#include "nodes/read/table_source.h"

#include "connections/formats/file_connection.h"
#include "nodes/flow_outputs.h"
#include "nodes/own_writes.h"
#include "nodes/read/moved_files.h"
#include "planner/traits.h"
#include "runtime/columns/column_index.h"
#include "runtime/plan/needed_columns.h"

#include <algorithm>

namespace rowflow {
namespace {

class TableSource : public Operator {
public:
    TableSource(TablePtr table, std::vector<size_t> columns, const RunContext& run)
        : table_(std::move(table)), columns_(std::move(columns)), run_(run) {}

    Task next() override {
        if (!scan_)
            scan_ = table_->scan(columns_, run_);
        Scan::Task read = scan_->next();
        if (!read)
            return {};
        return [this, read = std::move(read)](Output& output) {
            sendScanned(read(), columns_, table_->schema().size(), output);
        };
    }

    std::optional<double> progress() const override { return scan_->progress(); }
    std::optional<uint64_t> expectedRows() const override { return table_->estimatedRows(); }

    std::string placeOf(uint64_t rowNumber) const override { return placeIn(*table_, rowNumber); }

    /// Releases any lock that the scan holds.
    void finish() override { scan_.reset(); }

    void report(OperatorReport& report) const override {
        std::ranges::move(table_->warnings(), std::back_inserter(report.warnings));
    }

private:
    TablePtr table_;
    std::vector<size_t> columns_;
    const RunContext& run_;
    std::unique_ptr<Scan> scan_;
};

/// Goes by the columns that the flow uses, which are fewer than those read where rewrites are off.
void requireUsableColumns(const Table& table, const std::string& nodeId, const Plan& plan) {
    const size_t index = std::ranges::find(plan.nodes, nodeId, &PlannedNode::id) - plan.nodes.begin();
    for (const size_t column : markedIn(neededColumns(plan, true, {})[index].outputs.front())) {
        if (const std::string refusal = table.refusalOf(column); !refusal.empty())
            throw RunError("{}", refusal);
    }
}

}

std::unique_ptr<Operator> TableSourceStart::operator()(RunContext& run) const {
    return std::make_unique<TableSource>(choose ? choose(run) : table, columnsToRead(run, typed), run);
}

std::string placeIn(const Table& table, uint64_t rowNumber) {
    const std::string place = table.placeOf(rowNumber);
    return place.empty() ? place : fmt::format("{} of {}", place, table.title());
}

std::vector<size_t> declareSourceColumns(BindContext& node, const Schema& schema) {
    node.offerColumns("file", schema);
    node.setOutput("out", schema);
    node.setErrorColumns(badRowSchema());
    // A column named in "types" is read even if nothing uses it, since its cells can be row errors.
    std::vector<size_t> typed;
    ColumnIndex index(schema);
    for (const Json::Member& member : node.settings()["types"].members()) {
        if (const std::optional<size_t> column = index.find(member.key))
            typed.push_back(*column);
    }
    return typed;
}

std::vector<size_t> columnsToRead(const RunContext& run, const std::vector<size_t>& typed) {
    ColumnSet columns = run.needed.outputs.front();
    for (const size_t column : typed)
        columns[column] = true;
    return markedIn(columns);
}

void sendScanned(ScanResult result, const std::vector<size_t>& columns, size_t width, Output& output) {
    output.countSkipped(result.skipped);
    output.fail(result.badRows, result.errors);
    if (result.rows.rows > 0)
        output.send(0, spreadColumns(std::move(result.rows), columns, width));
}

BoundNode bindTableSource(BindContext& node, const TablePtr& table, const std::string& obstacle) {
    node.explain("reads " + table->title());
    for (std::string& decision : table->decisions())
        node.explain(std::move(decision));
    for (std::string& omission : table->omissions())
        node.remark(std::move(omission));
    for (std::string& warning : table->warnings())
        node.warn(std::move(warning));
    TableSourceStart start{table, {}, declareSourceColumns(node, table->schema())};
    const auto isRefused = [&](uint32_t column) { return !table->refusalOf(column).empty(); };
    if (std::ranges::any_of(allRows(table->schema().size()), isRefused)) {
        start.choose = [table, id = node.planned().id](const RunContext& run) {
            requireUsableColumns(*table, id, *run.plan);
            return table;
        };
    }
    BoundNode bound{start};
    bound.properties.traits.add(start);
    const auto scanning = [typed = start.typed](const TablePtr& part) -> StartOperator {
        return TableSourceStart{part, {}, typed};
    };
    bound.properties.traits.add(ScansTable{table, obstacle, scanning});
    return bound;
}

BoundNode bindFileSource(BindContext& node, const std::string& format,
                         const std::function<void(const Table&)>& review) {
    if (node["path"].text() == "-")
        node.claim("standard input", "standard input");
    const FormatType& type = node.registry.formatType(format);
    const Environment& environment = node.references().environment();
    const OwnFile own = fileToRead(node, node["path"].text());
    if (own.standIn)
        return bindTableSource(node, own.standIn);
    FileRequest request{
        .settings = node.settings(), .paths = {own.path}, .sampleOnly = environment.samplesFiles()};
    if (own.path.empty()) {
        skipEmptyDropFolder(node);
        request.paths = filesToRead(node);
    } else {
        request.settings.set("shownAs", node["path"]);
        request.settings.set("path", own.path);
    }
    const auto [table, stamps] = openFiles(type, request, environment.resultCache.get());
    node.readsFiles(stamps);
    if (review)
        review(*table);
    BoundNode bound = bindTableSource(node, table);
    bound.properties.traits.add(ReadsFiles{&type});
    moveAtCommit(node, request.paths, stamps, bound);
    return bound;
}

}
