#pragma once

#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/table_answers.h"

namespace rowflow {

/// Turns rows and their answers into a Lookup's output. Its subclasses differ in how they get the answers.
class LookupOperator : public Operator {
public:
    LookupOperator(std::shared_ptr<const LookupPlan> plan, const RunContext& run)
        : plan(std::move(plan)), run(run) {}

    void report(OperatorReport& report) const override;

protected:
    using Step = std::function<void(const Batch& rows, uint64_t position, const LookupMemoryPtr& memory)>;

    /// Runs `step` on the batch, or on ever smaller parts of it while it throws OutOfRoom. A single row is
    /// given the memory that it needs.
    void inPartsThatFit(const Batch& batch, uint64_t position, const Step& step) const;

    /// `errors` has the rows whose keys could not be made. With `continuesRow`, the first row has been
    /// counted before. Any thread may call it.
    void enrich(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output,
                bool continuesRow = false);

    /// Whether a row has matched and there is no warning, so that rows with sound answers cannot add one.
    bool isPastWarnings() const {
        return hasMatched_ && !counts.passedMemoryLimit && plan->table->table->warnings().empty();
    }

    const std::shared_ptr<const LookupPlan> plan;
    const RunContext& run;
    FetchCounts counts;

private:
    /// Output rows, each with its packed fields or null.
    struct Matches {
        /// The input row of each; empty where they are the input's own rows.
        RowList rows;
        std::vector<const char*> cursors;
        RowList misses;
    };

    void settleUnanswered(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output,
                          bool continuesRow);
    bool classify(const Batch& batch, const Column& answers, RowErrors& errors, Output& output,
                  bool continuesRow);
    void checkFields(const Answers& answers, uint32_t row, RowErrors& errors) const;
    void sendInParts(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output);
    void send(const Batch& batch, Matches& matches, const Answers& answers, RowErrors& errors,
              Output& output);
    ColumnPtr listsOf(const std::vector<ColumnPtr>& fields, const Matches& matches) const;

    std::atomic<bool> hasMatched_ = false;
    std::atomic<bool> hasMissed_ = false;
    std::atomic<uint64_t> nulled_ = 0;
    std::atomic<uint64_t> rowsInOutage_ = 0;
};

}
