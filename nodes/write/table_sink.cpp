#include "nodes/write/table_sink.h"

#include "nodes/write/code_guard.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"

#include <algorithm>

namespace rowflow {
namespace {

class TableSink : public Operator {
public:
    TableSink(std::unique_ptr<TableWriter> writer, WriteRequest request,
              const std::vector<std::string>& sources, std::string oldTableRefusal)
        : writer_(std::move(writer)), database_(dynamic_cast<DatabaseWriter*>(writer_.get())),
          request_(std::move(request)), oldTableRefusal_(std::move(oldTableRefusal)) {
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
            if (!oldTableRefusal_.empty() && !database_->hasCreatedTable())
                throw RunError("{}", oldTableRefusal_);
            codes_->check(batch, errors);
        }
        writer_->write(batch, errors);
        output.fail(batch, errors);
    }

    void finish() override { writer_->finish(); }
    void report(OperatorReport& report) const override {
        std::ranges::move(writer_->warnings(), std::back_inserter(report.warnings));
        if (codes_ && database_->hasCreatedTable())
            warnOfNumbersAsText(report.warnings);
    }

private:
    void warnOfNumbersAsText(std::vector<std::string>& warnings) const {
        for (const auto& [name, type] : request_.columns) {
            const std::string& units = type.spelling.units;
            if (!isNumber(type.type) || !type.needsTextColumn() || type.spelling.textCells == TextCells::All)
                continue;
            warnings.push_back(fmt::format("the new table {} keeps column {} as text, since {}. Your own SQL "
                                           "cannot add or order it rightly. To have numbers, use TO_NUMBER, "
                                           "or make it \"decimal\" with \"types\" on the reader.",
                                           inQuotes(request_.table), inQuotes(name),
                                           areSeveralUnits(units) ? "it has both " + describeUnits(units)
                                                                  : "some of its cells are no numbers"));
        }
    }

    std::unique_ptr<TableWriter> writer_;
    /// The same writer, or null.
    DatabaseWriter* database_;
    WriteRequest request_;
    std::string oldTableRefusal_;
    std::optional<CodeGuard> codes_;
};

}

BoundNode bindTableSink(const ConnectionPtr& connection, const WriteRequest& request,
                        const std::vector<std::string>& sources, const std::string& oldTableRefusal) {
    return {.start =
                [connection, request, sources, oldTableRefusal](RunContext& run) {
                    return std::make_unique<TableSink>(connection->startWriting(request, run), request,
                                                       sources, oldTableRefusal);
                },
            .sequential = true};
}

}
