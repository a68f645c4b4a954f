#include "nodes/write/table_sink.h"

#include "nodes/write/code_guard.h"
#include "runtime/diagnostics/errors.h"

#include <algorithm>

namespace rowflow {
namespace {

class TableSink : public Operator {
public:
    TableSink(std::unique_ptr<TableWriter> writer, WriteRequest request,
              const std::vector<std::string>& sources)
        : writer_(std::move(writer)), database_(dynamic_cast<DatabaseWriter*>(writer_.get())),
          request_(std::move(request)) {
        if (database_ && !sources.empty())
            database_->lockBeforeReading(sources);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        if (database_) {
            if (batch.rows == 0)
                return;
            if (request_.columns.empty())
                throw RunError("the rows have no columns to write. Check the settings of their reader.");
            if (!codes_)
                codes_.emplace(request_, database_->numberStorage());
            codes_->check(batch, errors);
        }
        writer_->write(batch, errors);
        output.fail(batch, errors);
    }

    void finish() override { writer_->finish(); }
    void report(OperatorReport& report) const override {
        std::ranges::move(writer_->warnings(), std::back_inserter(report.warnings));
    }

private:
    std::unique_ptr<TableWriter> writer_;
    /// The same writer, or null.
    DatabaseWriter* database_;
    WriteRequest request_;
    std::optional<CodeGuard> codes_;
};

}

BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request,
                        const std::vector<std::string>& sources) {
    return {.start =
                [connection, request, sources](RunContext& run) {
                    return std::make_unique<TableSink>(connection->startWriting(request, run), request,
                                                       sources);
                },
            .sequential = true};
}

}
