#include "nodes/enrich/lookup/wired_table.h"

#include <utility>

namespace rowflow {
namespace {

class SpoolScan : public Scan {
public:
    SpoolScan(const Spool& rows, std::vector<size_t> columns) : rows_(rows), columns_(std::move(columns)) {}

    Task next() override {
        if (next_ == rows_.batches())
            return {};
        return [this, batch = next_++] { return ScanResult{withColumns(rows_.read(batch), columns_)}; };
    }

private:
    const Spool& rows_;
    std::vector<size_t> columns_;
    size_t next_ = 0;
};

class WiredTable : public Table {
public:
    WiredTable(Schema columns, std::shared_ptr<const Spool> rows)
        : columns_(std::move(columns)), rows_(std::move(rows)) {}

    const Schema& schema() const override { return columns_; }
    std::string title() const override { return "the input \"reference\""; }
    std::optional<uint64_t> estimatedRows() const override { return rows_->rows(); }
    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext&) const override {
        return std::make_unique<SpoolScan>(*rows_, columns);
    }

private:
    Schema columns_;
    std::shared_ptr<const Spool> rows_;
};

class WireConnection : public Connection {
public:
    explicit WireConnection(Schema columns) : columns_(std::move(columns)) {}

    std::string resource() const override { return {}; }
    std::vector<std::string> tables() const override { return {}; }
    TablePtr open(const TableRequest&) const override {
        return std::make_shared<WiredTable>(columns_, std::make_shared<Spool>(typesOf(columns_)));
    }

private:
    Schema columns_;
};

}

LookupTarget wiredTarget(const Schema& columns) {
    return {{std::make_shared<WireConnection>(columns), Json::object()}, true};
}

WiredRows::WiredRows(const LookupTable& bound, const RunContext& run) {
    ColumnSet kept(bound.columns.size());
    for (const size_t column : bound.columnsRead)
        kept[column] = true;
    rows_ = std::make_shared<Spool>(typesOf(bound.columns), kept, &run.memory, run.memory.size() / 8);
    auto own = std::make_shared<LookupTable>(bound);
    own->table = std::make_shared<WiredTable>(bound.columns, rows_);
    lookup_ = std::move(own);
}

WiredPlan::WiredPlan(std::shared_ptr<const LookupPlan> bound, const RunContext& run)
    : plan(std::move(bound)) {
    if (!plan->isWired)
        return;
    reference = std::make_unique<WiredRows>(*plan->table, run);
    auto own = std::make_shared<LookupPlan>(*plan);
    own->table = reference->lookup();
    plan = std::move(own);
}

void WiredRows::add(const Batch& rows, Output& output) {
    const Spool::Block block = rows_->pack(rows);
    output.inOrder(block.size, [this, block] { rows_->append(block); });
}

void WiredRows::forget() {
    *rows_ = Spool(typesOf(lookup_->columns));
}

}
