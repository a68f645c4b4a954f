#include "nodes/read/rows.h"

#include "connections/formats/bad_rows.h"
#include "connections/formats/inference/cell_types.h"
#include "nodes/read/table_source.h"

#include <utility>

namespace rowflow {
namespace {

class OneResultScan : public Scan {
public:
    explicit OneResultScan(Task task) : task_(std::move(task)) {}
    Task next() override { return std::exchange(task_, nullptr); }

private:
    Task task_;
};

std::vector<std::string> namesIn(const Json& settings) {
    std::vector<std::string> names;
    for (const Json& name : settings["columns"].items())
        names.push_back(name.text());
    return names;
}

class TypedRows : public Table {
public:
    explicit TypedRows(const Json& settings) : rows_(settings["rows"].items()), types_(settings) {
        const std::vector<std::string> names = namesIn(settings);
        CellTypes::Sample sample = types_.startSample(names.size());
        types_.addToSample(sample, asText(names.size()));
        types_.addFile(names, sample, false);
        types_.settle("the table");
    }

    const Schema& schema() const override { return types_.schema(); }
    std::string title() const override { return "the rows in the flow"; }
    std::vector<std::string> decisions() const override { return types_.decisions(); }
    std::string placeOf(uint64_t rowNumber) const override { return fmt::format("row {}", rowNumber + 1); }
    std::optional<uint64_t> estimatedRows() const override { return rows_.size(); }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext&) const override {
        return std::make_unique<OneResultScan>([this, columns] {
            ScanResult result{{{}, rows_.size()}};
            RowErrors errors;
            for (const size_t column : columns)
                result.rows.columns.push_back(types_.read(
                    0, column, rows_.size(), errors, [this](Column& cells, size_t at) { fill(cells, at); }));
            BadRows badRows;
            for (const RowError& error : errors.inRowOrder())
                badRows.add(error.row, error.row + 1, rows_[error.row].compact(), error.message);
            result.rows = without(result.rows, errors.rows());
            badRows.moveInto(result, "rows");
            return result;
        });
    }

private:
    void fill(Column& cells, size_t column) const {
        for (size_t row = 0; row < rows_.size(); ++row) {
            cells.setText(row, rows_[row].items()[column].text());
            cells.nulls()[row] = cells.texts()[row].empty();
        }
    }

    Batch asText(size_t columns) const {
        for (size_t row = 0; row < rows_.size(); ++row) {
            if (const size_t cells = rows_[row].items().size(); cells != columns)
                throw SettingError(
                    fmt::format("rows[{}]", row),
                    fmt::format("it has {} cells for {} columns. Give it one for each.", cells, columns));
        }
        Batch batch{{}, rows_.size()};
        for (size_t column = 0; column < columns; ++column) {
            const std::shared_ptr<Column> cells = makeColumn({Type::Text}, rows_.size());
            fill(*cells, column);
            batch.columns.push_back(cells);
        }
        return batch;
    }

    std::vector<Json> rows_;
    CellTypes types_;
};

}

Settings typedRowsSettings() {
    return Settings{{.key = "columns",
                     .kind = SettingKind::List,
                     .label = "Columns",
                     .help = "The names of the columns.",
                     .required = true,
                     .parts = {{.kind = SettingKind::Text}}},
                    {.key = "rows",
                     .kind = SettingKind::List,
                     .label = "Rows",
                     .help = "For each row, a list with one cell for each column.",
                     .scope = "columns",
                     .parts = {{.kind = SettingKind::List, .parts = {{.kind = SettingKind::Scalar}}}}}} +
           valueSettings();
}

BoundNode bindTypedRows(BindContext& node) {
    return bindTableSource(node, std::make_shared<TypedRows>(node.settings()));
}

NodeType rowsNode() {
    return {.type = "rows",
            .title = "Rows",
            .category = "Read",
            .summary = "A small table typed into the flow. Its cells are read like those of a CSV file.",
            .role = Role::Source,
            .outputs = {{"out", "The rows."}},
            .settings = typedRowsSettings(),
            .bind = bindTypedRows,
            .keywords = {"enter data", "text input", "constant", "manual table"}};
}

}
