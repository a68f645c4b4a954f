#include "nodes/write/table_sink.h"

namespace rowflow {
namespace {

class TableSink : public Operator {
public:
    TableSink(const TableLoad& load, bool hasOut, RunContext& run) : writer_(load, run), hasOut_(hasOut) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        writer_.write(batch, errors);
        output.fail(batch, errors);
        const RowList written = otherRows(errors.rows(), batch.rows);
        rows_ += written.size();
        if (hasOut_)
            output.send(0, batch, written);
    }

    void finish() override { writer_.finish(); }

    void report(OperatorReport& report) const override {
        writer_.addWarnings(report.warnings);
        if (hasOut_)
            report.details.set(writer_.request().mode == WriteMode::Upsert ? "upserted" : "inserted", rows_);
    }

private:
    GuardedWriter writer_;
    bool hasOut_;
    uint64_t rows_ = 0;
};

}

std::unique_ptr<Operator> startTableSink(const TableLoad& load, bool hasOut, RunContext& run) {
    return std::make_unique<TableSink>(load, hasOut, run);
}

}
