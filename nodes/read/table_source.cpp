#include "nodes/read/table_source.h"

namespace rowflow {
namespace {

class TableSource : public Operator {
public:
    TableSource(TablePtr table, const RunContext& run) : table_(std::move(table)), run_(run) {}

    Task next() override {
        if (!scan_)
            scan_ = table_->scan(allColumns(*table_), run_);
        Scan::Task read = scan_->next();
        if (!read)
            return {};
        return [read = std::move(read)](Output& output) {
            const ScanResult result = read();
            output.countSkipped(result.skipped);
            output.fail(result.badRows, result.errors);
            output.send(0, result.rows);
        };
    }

    std::optional<double> progress() const override { return scan_->progress(); }
    std::optional<uint64_t> expectedRows() const override { return table_->estimatedRows(); }

    std::string placeOf(uint64_t rowNumber) const override {
        const std::string place = table_->placeOf(rowNumber);
        return place.empty() ? place : fmt::format("{} of {}", place, table_->title());
    }

    /// Releases any lock that the scan holds.
    void finish() override { scan_.reset(); }

private:
    TablePtr table_;
    const RunContext& run_;
    std::unique_ptr<Scan> scan_;
};

}

BoundNode bindTableSource(BindContext& node, const TablePtr& table) {
    node.offerColumns("file", table->schema());
    node.setOutput("out", table->schema());
    node.setErrorColumns(badRowSchema());
    node.explain("reads " + table->title());
    for (std::string& decision : table->decisions())
        node.explain(std::move(decision));
    for (std::string& omission : table->omissions())
        node.remark(std::move(omission));
    return {[table](RunContext& run) { return std::make_unique<TableSource>(table, run); }};
}

BoundNode bindFileSource(BindContext& node, const std::function<TablePtr()>& open) {
    if (node["path"].text() == "-")
        node.claim("standard input", "standard input");
    return bindTableSource(node, open());
}

}
