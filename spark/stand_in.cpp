#include "spark/stand_in.h"

#include "nodes/read/table_source.h"
#include "nodes/traits/find_trait.h"
#include "nodes/write/file_sink.h"
#include "spark/exchange_nodes.h"
#include "spark/file_pieces.h"

#include <algorithm>
#include <array>

namespace rowflow::spark {
namespace {

/// The reverse of what the scheduler does with errors, so that it counts and words these as its own.
void failAgain(Batch rows, Output& output) {
    const size_t width = rows.columns.size() - 3;
    RowErrors errors;
    for (size_t row = 0; row < rows.rows; ++row) {
        auto code = ErrorCode::NoMatch;
        while (code != ErrorCode::BadRow && errorCodeName(code) != rows.columns[width + 1]->texts()[row])
            code = static_cast<ErrorCode>(static_cast<int>(code) + 1);
        errors.add(row, std::string(rows.columns[width + 2]->texts()[row]), code);
    }
    rows.columns.resize(width);
    output.fail(rows, errors);
}

OutputBuffer textInCell(const Batch& cell) {
    const std::string_view text = cell.columns.front()->texts()[0];
    OutputBuffer buffer(text.size());
    buffer.finish(std::ranges::copy(text, buffer.begin()).out);
    return buffer;
}

class StandIn : public Operator {
public:
    StandIn(Job& job, size_t node, RunContext& run)
        : job_(job), state_(job.state()), index_(node), node_(state_.plan.nodes[node]), run_(run) {
        for (size_t index = 0; index < state_.layout.exchanges.size(); ++index) {
            const Exchange& exchange = state_.layout.exchanges[index];
            if (exchange.route == Route::Staged && state_.plan.wires[*exchange.wire].to == node)
                stagings_.try_emplace(state_.plan.wires[*exchange.wire].input, state_, index);
            if (exchange.to == onDriver && exchange.node == node)
                gathered_.push_back(index);
        }
        if (const auto* writer = findTrait<FileSinkStart>(node_)) {
            FileSinkStart ofText = *writer;
            ofText.format.format = textInCell;
            writer_ = ofText(run);
        }
    }

    void process(size_t input, const Batch& batch, Output& output) override {
        const auto found = stagings_.find(input);
        if (found == stagings_.end())
            return;
        Staging& staging = found->second;
        PackedRows rows =
            packForTravel(withColumns(batch, staging.carried), state_.numbering[output.origin()]);
        const size_t size = rows.offsets.back();
        output.inOrder(size, [&staging, rows = std::move(rows)] { staging.add(rows); });
    }

    void inputEnded(size_t input) override {
        if (const auto found = stagings_.find(input); found != stagings_.end())
            found->second.staged.all = found->second.file.close();
    }

    /// The last port comes first, so too many errors fail the run before any row is written in place.
    Task next() override {
        job_.complete(state_.layout.stageOf[index_], run_);
        for (; !gathered_.empty(); gathered_.pop_back(), rows_.reset()) {
            const Exchange& exchange = state_.layout.exchanges[gathered_.back()];
            if (!rows_) {
                job_.complete(exchange.from, run_);
                RowMerge::Sender files;
                for (const Json& sent : state_.sentInto(gathered_.back()))
                    files.push_back(rangeFrom(sent));
                rows_.emplace(std::vector<RowMerge::Sender>{files});
            }
            if (Arrival arrival = rows_->take(writer_ ? 1 : run_.tuning.batchRows);
                !arrival.packed.rows.empty())
                return [this, &exchange, arrival = std::move(arrival)](Output& output) {
                    deliver(exchange, arrival, output);
                };
        }
        return {};
    }

    std::string placeOf(uint64_t rowNumber) const override {
        const FileTable* files = filesReadBy(node_);
        return files ? placeIn(*files, rowNumber) : "";
    }

    void finish() override {
        if (writer_)
            writer_->finish();
        takeOverCounts();
    }

    void report(OperatorReport& report) const override {
        const OperatorReport ofTasks = takeOverCounts().extras;
        report.details = ofTasks.details;
        for (const std::string& warning : ofTasks.warnings) {
            if (std::ranges::count(report.warnings, warning) == 0)
                report.warnings.push_back(warning);
        }
    }

private:
    struct Staging {
        Staging(JobState& job, size_t exchange)
            : carried(markedIn(job.layout.columnsOf(job.plan, job.layout.exchanges[exchange]))),
              staged(job.staged[exchange]), file(job.folder) {}

        /// The marks are evenly spaced, and few however many rows come.
        void add(const PackedRows& rows) {
            for (size_t row = 0; row + 1 < rows.offsets.size(); ++row) {
                if (count++ % step != 0)
                    continue;
                staged.marks.push_back(file.size() + rows.offsets[row]);
                if (staged.marks.size() == 16 * Job::mostTasks) {
                    for (size_t mark = 0; mark < staged.marks.size() / 2; ++mark)
                        staged.marks[mark] = staged.marks[mark * 2];
                    staged.marks.resize(staged.marks.size() / 2);
                    step *= 2;
                }
            }
            file.append({rows.bytes.get(), rows.offsets.back()});
        }

        std::vector<size_t> carried;
        StagedRows& staged;
        RowFile file;
        uint64_t count = 0;
        uint64_t step = 1;
    };

    void deliver(const Exchange& exchange, const Arrival& arrival, Output& output) const {
        if (exchange.route == Route::Formatted)
            return writer_->process(0, arrival.unpack({{"text", {Type::Text}}}, std::array<size_t, 1>{}),
                                    output);
        Batch rows = arrival.unpack(*node_.outputs[exchange.port].schema,
                                    markedIn(state_.layout.columnsOf(state_.plan, exchange)));
        if (const std::optional<size_t> origin = job_.originOf(rows.numbers.first)) {
            output.resume(*origin);
            rows.numbers.first = state_.numbering[*origin].rowNumberOf(rows.numbers.first);
        }
        if (exchange.port == node_.type->errorPort() && countsErrors(node_))
            failAgain(rows, output);
        else
            output.send(exchange.port, rows);
    }

    /// The scheduler has counted only the rows that came to the driver, and Output has no way to count a
    /// node's input. No rows are under way when this is called.
    NodeReport takeOverCounts() const {
        NodeReport sum = job_.reportOf(index_);
        run_.report->nodes[index_].counts = sum.counts;
        return sum;
    }

    Job& job_;
    JobState& state_;
    size_t index_;
    const PlannedNode& node_;
    const RunContext& run_;
    /// By input.
    std::map<size_t, Staging> stagings_;
    /// The exchanges that are still to be read.
    std::vector<size_t> gathered_;
    std::optional<RowMerge> rows_;
    std::unique_ptr<Operator> writer_;
};

}

BoundNode bindStandIn(Job& job, size_t node) {
    return {
        .start = [&job, node](RunContext& run) { return std::make_unique<StandIn>(job, node, run); },
        .needs = [&job, node](size_t input, const std::vector<ColumnSet>&,
                              ColumnSet& needed) { needed = job.state().layout.needed[node].inputs[input]; }};
}

}
