#include "nodes/enrich/lookup/answer_finder.h"
#include "nodes/enrich/lookup/lookup_operator.h"
#include "nodes/enrich/lookup/spilled_lookup.h"
#include "nodes/enrich/lookup/wired_table.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Answers each batch at once, until its table spills. From then on it holds the rows back to their end.
class DirectLookup : public LookupOperator {
public:
    DirectLookup(WiredPlan wired, const RunContext& context)
        : LookupOperator(std::move(wired.plan), context), reference_(std::move(wired.reference)),
          columns_(context.needed.inputs.front()) {
        if (!context.onStream)
            finder_.allowSpilling([this] { spill(); });
    }

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == LookupPlan::Reference)
            return reference_->add(batch, output);
        inPartsThatFit(batch, output.position(),
                       [&](const Batch& rows, uint64_t position, const LookupMemoryPtr& memory) {
                           if (!sendAtOnce(rows, position, memory, output))
                               spilled_->hold(rows, output);
                       });
    }

    bool maySkip(size_t, const Batch& batch) const override {
        return finder_.answersAllKeys() && isPastWarnings() &&
               plan->table->matcher.hasPlainKeys(batch, false);
    }

    void inputEnded(size_t input) override {
        if (input == LookupPlan::Reference) {
            finder_.table().readNow();
            reference_->forget();
        } else if (spilled_) {
            spilled_->match();
        }
    }

    Task next() override {
        std::function<SpilledLookup::Answered(Output&)> read = spilled_ ? spilled_->next() : nullptr;
        if (!read)
            return {};
        return [this, read = std::move(read)](Output& output) {
            SpilledLookup::Answered answered = read(output);
            enrich(answered.rows, answered.answers, answered.errors, output, answered.continuesRow);
        };
    }

    std::optional<double> progress() const override {
        return spilled_ ? std::optional(spilled_->table().progress()) : std::nullopt;
    }

    std::optional<uint64_t> expectedRows() const override {
        return spilled_ ? std::optional(spilled_->table().probeRows()) : std::nullopt;
    }

    /// A flow with several Lookups needs only the tables that are still in use.
    void finish() override {
        spilled_.reset();
        finder_.freeMemory();
    }

private:
    /// False if the rows must wait.
    bool sendAtOnce(const Batch& rows, uint64_t position, const LookupMemoryPtr& memory, Output& output) {
        if (position >= heldFrom_)
            return false;
        RowErrors errors;
        Answers answers;
        try {
            answers = finder_.find(rows, errors, output.expectedSourceRows(), memory);
        } catch (const OutOfRoom&) {
            finder_.table().spillIfCheaper(rows.rows == 1);
            if (position < heldFrom_)
                throw;
        }
        {
            const std::lock_guard lock(mutex_);
            if (position >= heldFrom_)
                return false;
            sentUpTo_ = std::max(sentUpTo_, position + rows.rows);
        }
        enrich(rows, answers, errors, output);
        return true;
    }

    void spill() {
        auto spilled = std::make_unique<SpilledLookup>(*plan, run, columns_);
        counts.rowsLoaded += spilled->tableRows();
        counts.hasLoaded = counts.hasSpilled = true;
        const std::lock_guard lock(mutex_);
        spilled_ = std::move(spilled);
        // No row may wait once a later one has gone on, so those are still asked for by key.
        heldFrom_ = sentUpTo_;
    }

    AnswerFinder finder_{plan->table, plan->policy, run, counts};
    /// Null unless the table is wired.
    std::unique_ptr<WiredRows> reference_;
    /// Those that must wait if the table spills.
    ColumnSet columns_;
    std::mutex mutex_;
    /// Both as `Output::position`.
    uint64_t sentUpTo_ = 0;
    std::atomic<uint64_t> heldFrom_ = UINT64_MAX;
    std::unique_ptr<SpilledLookup> spilled_;
};

}

std::unique_ptr<Operator> startDirectLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<DirectLookup>(WiredPlan(std::move(plan), run), run);
}

}
