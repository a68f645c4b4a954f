#include "nodes/write/table_sink.h"

namespace rowflow {
namespace {

class TableSink : public Operator {
public:
    explicit TableSink(std::unique_ptr<TableWriter> writer) : writer_(std::move(writer)) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        writer_->write(batch, errors);
        output.fail(batch, errors);
    }

    void finish() override { writer_->finish(); }
    void report(OperatorReport& report) const override {
        std::ranges::move(writer_->warnings(), std::back_inserter(report.warnings));
    }

private:
    std::unique_ptr<TableWriter> writer_;
};

}

BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request) {
    return {.start =
                [connection, request](RunContext& run) {
                    return std::make_unique<TableSink>(connection->startWriting(request, run));
                },
            .sequential = true};
}

}
