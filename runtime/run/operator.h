#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/run/run_context.h"
#include "runtime/values/json.h"

#include <optional>

namespace rowflow {

/// Where an operator puts the rows of the batch in hand. Ports count in the order of their declaration.
class Output {
public:
    using Task = std::function<void(Output&)>;
    /// Carries the rows through the nodes downstream before it returns.
    virtual void send(size_t port, const Batch& rows) = 0;

    /// Sends the listed rows, which ascend, or just counts them if nothing would read them.
    virtual void send(size_t port, const Batch& batch, std::span<const uint32_t> rows) = 0;

    /// Sends the rows that have errors to the `error` port. `batch` has that port's leading columns.
    virtual void fail(const Batch& batch, const RowErrors& errors) = 0;

    virtual bool isRead(size_t port) const = 0;
    virtual void countUnread(size_t port, uint64_t rows) = 0;
    virtual void countDropped(uint64_t rows) = 0;
    virtual void countSkipped(uint64_t lines) = 0;
    virtual void countMatches(uint64_t matched, uint64_t missed) = 0;

    /// Runs `action` after the node's actions for all earlier batches, never two at once. `bytes` is the
    /// memory it holds.
    virtual void inOrder(size_t bytes, std::function<void()> action) = 0;

    /// For a node that takes turns, whose answer for a row depends on the rows before it. Runs `decide` after
    /// those of all earlier batches, never two at once, and then the task that it gives, in parallel again.
    /// Both run after this call has returned.
    virtual void inTurn(std::function<Task(Output&)> decide) = 0;

    /// Within `decide`: the node wants no row from this row number on. What feeds nothing else then stops,
    /// and its errors for those rows do not count.
    virtual void enough(uint64_t rowNumber) = 0;

    /// The node that gave the rows in hand their numbers. A node that keeps such rows and sends them in a
    /// task of its own says so with `resume`, so that an error can still name their place.
    virtual size_t origin() const = 0;
    virtual void resume(size_t origin) = 0;

    /// The node keeps the batch in hand only for want of memory, and will send what comes of it from `next`,
    /// under the same row numbers. An error in a later row then waits, since these rows may have an earlier
    /// one or fill a Limit.
    virtual void holdBack() = 0;

    /// Below `Tuning::threads`. Each worker gets its batches one at a time and in ascending order, so state
    /// that is kept for each worker needs no lock.
    virtual size_t worker() const = 0;
    /// Within `process`: a number for the batch's first row that ascends, with gaps, through the input. Its
    /// other rows have the following ones.
    virtual uint64_t position() const = 0;

    /// Roughly how many rows the source of this batch has in all.
    virtual std::optional<uint64_t> expectedSourceRows() const = 0;

protected:
    ~Output() = default;
};

/// What an operator adds to the report of a run.
struct OperatorReport {
    /// Shown in the report under the node's type.
    Json details = Json::object();
    /// Sentences about what can mean wrong data. They are shown even in a quiet run, each once.
    std::vector<std::string> warnings;
    /// A sentence about what it has done that a failure does not take back; or empty.
    std::string irreversible;
    /// What the node is told in the next run, if this one succeeds.
    Json remembered;
};

/// The state of one node during one run. The calls come in this order:
///
/// 1. For each input in turn, `process` for its batches and then `inputEnded`. Unless the node is bound
///    as sequential, `process` is called from many threads at once and in any order.
/// 2. `next` until it gives no task, or nothing wants more rows; and again after each `startNextPass`. A
///    source has only this step.
/// 3. `finish`, if the run has got this far. Then the run's changes are prepared and committed.
/// 4. `report`, after a failure too. On a stream, also at some checkpoints.
///
/// A stream comes in epochs. Its source gets `awaitRows`, and `next` until that gives no task. A checkpoint
/// follows: held rows are flushed, the changes are committed, and the source gets `acknowledge`.
class Operator {
public:
    using Task = Output::Task;

    virtual ~Operator() = default;

    /// False if it has had enough before its first row.
    virtual bool wantsRows() const { return true; }

    virtual void process(size_t /*input*/, const Batch&, Output&) {}
    /// Sends on any rows that `process` has held back. Called after an input's last batch, at a
    /// checkpoint, and before the run fails for a later row, since an error in those held would be the
    /// earlier one.
    virtual void flush(Output&) {}
    virtual void inputEnded(size_t /*input*/) {}
    /// For a node that `learnsFromRows`, at any time after its last input has ended.
    virtual Json learned() const { return {}; }
    /// Whether it is certain that none of these rows would cause an error or change a warning, so that any of
    /// them may be kept from the input. Any thread may ask, at any time before `finish`.
    virtual bool maySkip(size_t /*input*/, const Batch&) const { return false; }

    /// For a node that `watchesErrorsOf` another: rows that went to its `error`. Any thread may call it.
    virtual void noteErrorRows(size_t /*node*/, const Batch&) {}

    /// Called by one thread at a time, so it should be quick; the tasks run in parallel.
    virtual Task next() { return {}; }
    /// Once all the tasks of `next` are over: true to have it called again, for one more pass over the rows.
    virtual bool startNextPass() { return false; }
    /// From 0 to 1, how far `next` has come. Called straight after it.
    virtual std::optional<double> progress() const { return std::nullopt; }
    virtual std::optional<uint64_t> expectedRows() const { return std::nullopt; }

    /// For the source of a stream: waits a moment for rows, and gives false once the stream is over. Until
    /// the next call, `next` does not wait, and gives about `mostRows` rows at most.
    virtual bool awaitRows(uint64_t /*mostRows*/) { return false; }
    /// For a source: all that came of its rows below this number is committed. Never in a dry run.
    virtual void acknowledge(uint64_t /*rowNumber*/, bool /*isLast*/) {}

    /// For a source: where its row with this number is, such as "line 7 of orders.csv"; or empty.
    virtual std::string placeOf(uint64_t /*rowNumber*/) const { return {}; }

    virtual void finish() {}
    virtual void report(OperatorReport&) const {}
};

}
