#include "analysis/testing/test_run.h"

#include "analysis/results/view_source.h"
#include "analysis/testing/row_files.h"
#include "analysis/testing/tested_flow.h"
#include "connections/storage/file_pattern.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"
#include "runtime/columns/convert.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <QTemporaryDir>

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

constexpr uint64_t mostDifferencesShown = 20;

std::vector<std::string> namesOnlyIn(const Schema& columns, const Schema& others, const Json& ignored) {
    std::vector<std::string> names;
    for (const Field& column : columns) {
        if (std::ranges::count(others, column.name, &Field::name) == 0 &&
            std::ranges::count(ignored.items(), Json(column.name)) == 0)
            names.push_back(inQuotes(column.name));
    }
    return names;
}

/// With the types of `actual`, so that text is compared as text and numbers by value.
RowView expectedRows(const std::filesystem::path& file, const Schema& actual, const Registry& registry) {
    if (!std::filesystem::exists(file))
        throw RunError("{} is not there. --record writes it from today's rows.", file.string());
    FlowDocument flow{.nodes = {readerOfTestRows(file, {}, registry)}};
    NodeEntry& reader = flow.nodes.front();
    reader.id = file.filename();
    const Environment environment{.hasStandardStreams = false};
    const Schema found =
        bindFlow(flow, registry, environment).nodes.front().outputs.front().schema.value_or(Schema());
    Schema shared = actual;
    std::erase_if(shared, [&](const Field& column) {
        return std::ranges::count(found, column.name, &Field::name) == 0;
    });
    reader.config.set("types", typesSetting(shared));
    return rowsOfPorts(bindFlow(flow, registry, environment), {{reader.id, "out"}}).begin()->second;
}

/// The first rows as text, where NULL differs from any.
std::vector<std::vector<std::string>> firstRowsOf(const RowView& view) {
    std::vector<size_t> columns(view.schema().size());
    std::iota(columns.begin(), columns.end(), 0);
    const Batch batch = view.page(0, std::min(view.rows(), mostDifferencesShown), columns);
    std::vector<std::vector<std::string>> rows(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
        for (size_t column = 0; column < columns.size(); ++column) {
            const Column& cells = *batch.columns[column];
            if (cells.isNull(row))
                rows[row].emplace_back("NULL");
            else if (view.schema()[column].name == numberColumn)
                rows[row].push_back(std::to_string(cells.values<int64_t>()[row] + 1));
            else
                rows[row].push_back(cells.type().type == Type::Text ? '"' + spell(cells, row) + '"'
                                                                    : spell(cells, row));
        }
    }
    return rows;
}

class RowComparison {
public:
    RowComparison(const RowView& expected, const RowView& actual, Json settings, Registry registry)
        : registry_(std::move(registry)) {
        const bool byPosition = !settings.has("keys");
        if (byPosition)
            settings.set("keys", Json::array({numberColumn}));
        const ViewRows form = byPosition ? ViewRows::Numbered : ViewRows::Plain;
        registry_.add(viewSourceType("expected rows", expected, form));
        registry_.add(viewSourceType("actual rows", actual, form));
        const auto onlyChange = [](const char* change) {
            return Json::object({{"condition", fmt::format("change = '{}'", change)}});
        };
        const FlowDocument flow{
            .nodes = {{"expected", "expected rows"},
                      {"actual", "actual rows"},
                      {.id = "expectation", .type = "compare", .config = std::move(settings)},
                      {.id = "added", .type = "filter", .config = onlyChange("added")},
                      {.id = "removed", .type = "filter", .config = onlyChange("removed")}},
            .edges = {{{"expected", "out"}, {"expectation", "before"}},
                      {{"actual", "out"}, {"expectation", "after"}},
                      {{"expectation", "out"}, {"added", "in"}},
                      {{"expectation", "out"}, {"removed", "in"}}}};
        const PortName cells{"expectation", "differences"};
        std::map<PortName, RowView> rows =
            rowsOfPorts(bindFlow(flow, registry_, {}), {cells, {"added", "out"}, {"removed", "out"}});
        cells_ = rows[cells];
        added_ = rows[{"added", "out"}];
        removed_ = rows[{"removed", "out"}];
    }

    void describe(ExpectationResult& result) const {
        std::vector<std::string> counts;
        const size_t keys = cells_.schema().size() - 3;
        if (cells_.rows() > 0)
            counts.push_back(countOf(cells_.rows(), "differing cell"));
        for (const std::vector<std::string>& cell : firstRowsOf(cells_))
            result.differences.push_back({keyOf(cells_, cell), cell[keys].substr(1, cell[keys].size() - 2),
                                          cell[keys + 1], cell[keys + 2]});
        for (const RowView* view : {&removed_, &added_}) {
            const bool isMissing = view == &removed_;
            if (view->rows() > 0)
                counts.push_back(countOf(view->rows(), isMissing ? "missing row" : "extra row"));
            for (const std::vector<std::string>& row : firstRowsOf(*view)) {
                const bool isNumbered = view->schema().back().name == numberColumn;
                const std::string cells =
                    fmt::to_string(fmt::join(row.begin() + 1, row.end() - (isNumbered ? 1 : 0), ", "));
                result.differences.push_back(
                    {keyOf(*view, row), "", isMissing ? cells : "no row", isMissing ? "no row" : cells});
            }
        }
        result.failure = fmt::to_string(fmt::join(counts, ", "));
        if (std::ranges::any_of(result.differences,
                                [](const auto& cell) { return cell[2] == "NULL" && cell[3] == "\"\""; }))
            result.failure += ". An empty cell is NULL, so expect empty text in a JSON file";
    }

private:
    std::string keyOf(const RowView& view, const std::vector<std::string>& row) const {
        std::vector<std::string> cells;
        for (const Field& key : std::span(cells_.schema()).first(cells_.schema().size() - 3))
            cells.push_back(row[static_cast<size_t>(std::ranges::find(view.schema(), key.name, &Field::name) -
                                                    view.schema().begin())]);
        return fmt::to_string(fmt::join(cells, ", "));
    }

    Registry registry_;
    RowView cells_;
    RowView added_;
    RowView removed_;
};

void refuseToOverwriteInput(const std::filesystem::path& file, const Plan& plan) {
    for (const NamedFile& named : plan.references->files()) {
        if (isSameFile(named.path, file) || (!named.isOutput && mayOverlap(named.path, file)))
            throw FlowError(
                "{} is a file of the flow's own, and would be overwritten. Expect the rows in another.",
                file.string());
    }
}

void compareWithFile(const FlowTest& test, const FlowTest::Rows& expectation, const RowView& actual,
                     const Registry& registry, ExpectationResult& result) {
    const RowView expected = expectedRows(test.pathOf(expectation.file), actual.schema(), registry);
    // An empty JSON file has no columns.
    if (expected.rows() == 0 && expected.schema().empty()) {
        result.failure = actual.rows() == 0 ? "" : countOf(actual.rows(), "extra row");
        return;
    }
    const Json& ignored = expectation.settings["ignore"];
    std::vector<std::string> complaints;
    if (const std::vector<std::string> names = namesOnlyIn(expected.schema(), actual.schema(), ignored);
        !names.empty())
        complaints.push_back(fmt::format("missing columns: {}", fmt::join(names, ", ")));
    if (const std::vector<std::string> names = namesOnlyIn(actual.schema(), expected.schema(), ignored);
        !names.empty())
        complaints.push_back(fmt::format("extra columns: {}", fmt::join(names, ", ")));
    result.failure = fmt::to_string(fmt::join(complaints, "; "));
    if (complaints.empty())
        RowComparison(expected, actual, expectation.settings, registry).describe(result);
}

}

std::vector<ExpectationResult> runTest(const FlowTest& test, const FlowDocument& flow, TestMode mode,
                                       const Registry& registry, Environment environment) {
    // So that no bookmark or cache of real runs has a say.
    const QTemporaryDir state;
    if (!state.isValid())
        throw RunError("cannot make a temporary folder: {}", state.errorString().toStdString());
    environment.stateFolder = state.path().toStdString();
    const TestedFlow tested = bindTestedFlow(test, flow, registry, std::move(environment));
    const std::map<PortName, RowView> rows = rowsOfPorts(tested.plan, tested.ports);
    std::vector<ExpectationResult> results;
    for (size_t index = 0; index < test.expected.size(); ++index) {
        const FlowTest::Rows& expectation = test.expected[index];
        const RowView& actual = rows.at(tested.ports[index]);
        const std::filesystem::path file = test.pathOf(expectation.file);
        ExpectationResult& result = results.emplace_back(ExpectationResult{expectation.place, actual.rows()});
        if (mode == TestMode::Record) {
            refuseToOverwriteInput(file, tested.plan);
            writeTestRows(actual, file, registry);
        }
        compareWithFile(test, expectation, actual, registry, result);
    }
    return results;
}

}
