#include "nodes/enrich/join/join_output.h"
#include "runtime/run/spool.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Batches in the order in which they came: in memory while the budget has room, and from then on on disk.
class RightRows {
public:
    RightRows(const std::vector<ColumnType>& types, const ColumnSet& kept, MemoryBudget& budget)
        : share_(budget), inMemory_(types, kept, nullptr, SIZE_MAX), onDisk_(types, kept, nullptr, 0) {}

    void add(const Batch& rows, Output& output) {
        const Spool::Block block = inMemory_.pack(rows);
        output.inOrder(block.size, [this, block] {
            const bool fits = !hasSpilled() && block.size < share_.room();
            share_.add(fits ? block.size : 0);
            (fits ? inMemory_ : onDisk_).append(block);
        });
    }

    Batch read(size_t batch) const {
        return batch < inMemory_.batches() ? inMemory_.read(batch)
                                           : onDisk_.read(batch - inMemory_.batches());
    }
    size_t batches() const { return inMemory_.batches() + onDisk_.batches(); }
    uint64_t rows() const { return inMemory_.rows() + onDisk_.rows(); }
    bool hasSpilled() const { return onDisk_.batches() > 0; }

private:
    MemoryShare share_;
    Spool inMemory_;
    Spool onDisk_;
};

/// A small right side is paired with each left batch at once. A large one makes the left rows wait, and each
/// then gives tasks of its own, so that all threads have work and a Limit need not wait for a whole batch.
class CrossJoin : public Operator {
public:
    CrossJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run)
        : layout_(std::move(plan), run), plan_(*layout_.plan), onStream_(run.onStream),
          right_(std::make_unique<RightRows>(plan_.rightTypes, plan_.rightColumnsFor(run.needed.outputs),
                                             run.memory)),
          left_(std::make_unique<Spool>(plan_.leftTypes, run.needed.inputs[JoinPlan::Left], &run.memory)) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == JoinPlan::Right)
            return right_->add(batch, output);
        hasLeftRows_ = true;
        if (right_->rows() == 0) {
            output.countMatches(0, batch.rows);
            output.send(JoinPlan::UnmatchedLeft, batch);
        } else if (wholeRight_) {
            output.countMatches(batch.rows, 0);
            sendPairs(batch, *wholeRight_, output);
        } else if (onStream_) {
            for (size_t row = 0; row < batch.rows; ++row)
                sendPairs(slice(batch, row, 1), 0, right_->batches(), output);
        } else {
            output.holdBack();
            const Spool::Block block = left_->pack(batch, output.origin());
            output.inOrder(block.size, [this, block] { left_->append(block); });
        }
    }

    void inputEnded(size_t input) override {
        if (input == JoinPlan::Left)
            return;
        hasSpilled_ = right_->hasSpilled();
        if (right_->rows() <= Tuning::defaultBatchRows && !hasSpilled_)
            wholeRight_ = joinedRight();
    }

    bool maySkip(size_t, const Batch&) const override { return true; }

    Task next() override {
        if (!hasLeftRows_)
            return nextUnmatchedRight();
        if (nextRow_ == leftRows_.rows) {
            if (nextLeft_ == left_->batches())
                return {};
            leftRows_ = left_->read(nextLeft_++);
            nextRow_ = 0;
        }
        constexpr size_t batchesOfTask = 4;
        const size_t first = nextRight_;
        const size_t end = std::min(first + batchesOfTask, right_->batches());
        Task task = [this, rows = leftRows_, row = nextRow_, origin = left_->originOf(nextLeft_ - 1), first,
                     end](Output& output) {
            output.resume(origin);
            sendPairs(slice(rows, row, 1), first, end, output);
        };
        nextRight_ = end % right_->batches();
        nextRow_ += nextRight_ == 0 ? 1 : 0;
        return task;
    }

    std::optional<double> progress() const override {
        if (leftRows_.rows == 0)
            return std::nullopt;
        const double ofBatch = static_cast<double>(nextRow_) / static_cast<double>(leftRows_.rows);
        return (static_cast<double>(nextLeft_ - 1) + ofBatch) / static_cast<double>(left_->batches());
    }

    void finish() override {
        right_.reset();
        left_.reset();
        wholeRight_.reset();
        leftRows_ = {};
    }

    void report(OperatorReport& report) const override { report.details.set("spilled", hasSpilled_); }

private:
    Batch joinedRight() const {
        std::vector<std::shared_ptr<Column>> columns(plan_.rightTypes.size());
        for (const size_t column : layout_.keptRight)
            columns[column] = makeNullColumn(plan_.rightTypes[column], right_->rows());
        const RowList places = allRows(right_->rows());
        for (size_t batch = 0, first = 0; batch < right_->batches(); ++batch) {
            const Batch rows = right_->read(batch);
            for (const size_t column : layout_.keptRight)
                scatter(*columns[column], *rows.columns[column], std::span(places).subspan(first, rows.rows));
            first += rows.rows;
        }
        return {{columns.begin(), columns.end()}, places.size()};
    }

    /// For one left row, and the right batches from `first` to before `end`.
    void sendPairs(const Batch& row, size_t first, size_t end, Output& output) const {
        output.countMatches(first == 0 ? 1 : 0, 0);
        for (size_t batch = first; batch < end; ++batch)
            sendPairs(row, right_->read(batch), output);
    }

    void sendPairs(const Batch& left, const Batch& right, Output& output) const {
        const size_t leftsTogether = std::max<size_t>(layout_.run.tuning.batchRows / right.rows, 1);
        RowList leftRows;
        RowList rightRows;
        for (size_t first = 0; first < left.rows; first += leftsTogether) {
            if (!output.isRead(JoinPlan::Out))
                return output.countUnread(JoinPlan::Out, (left.rows - first) * right.rows);
            const size_t lefts = std::min(leftsTogether, left.rows - first);
            leftRows.clear();
            for (size_t row = first; row < first + lefts; ++row)
                leftRows.insert(leftRows.end(), right.rows, static_cast<uint32_t>(row));
            for (size_t pair = rightRows.size(); pair < leftRows.size(); ++pair)
                rightRows.push_back(static_cast<uint32_t>(pair % right.rows));
            const Batch added = lefts == 1 ? right : take(right, std::span(rightRows).first(leftRows.size()));
            if (const std::optional<Merge>& merge = plan_.merge)
                output.send(JoinPlan::Out, merge->apply(take(left, leftRows), added.columns, {}));
        }
    }

    Task nextUnmatchedRight() {
        if (nextRight_ == right_->batches())
            return {};
        return [this, batch = nextRight_++](Output& output) {
            Batch rows = right_->read(batch);
            rows.numbers = {};
            layout_.sendUnmatchedRight(rows, output);
        };
    }

    const JoinLayout layout_;
    const JoinPlan& plan_;
    const bool onStream_;
    std::unique_ptr<RightRows> right_;
    bool hasSpilled_ = false;
    /// Where it is no more than a batch.
    std::optional<Batch> wholeRight_;
    std::unique_ptr<Spool> left_;
    std::atomic<bool> hasLeftRows_ = false;

    // How far `next` has come.
    size_t nextLeft_ = 0;
    Batch leftRows_;
    size_t nextRow_ = 0;
    size_t nextRight_ = 0;
};

}

std::unique_ptr<Operator> startCrossJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run) {
    return std::make_unique<CrossJoin>(std::move(plan), run);
}

}
