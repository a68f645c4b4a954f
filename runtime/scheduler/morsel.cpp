#include "runtime/scheduler/morsel.h"

#include "runtime/columns/convert.h"
#include "runtime/diagnostics/check.h"
#include "runtime/run/failure_at_row.h"
#include "runtime/run/late_keys.h"
#include "runtime/scheduler/stopwatch.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

/// Past this, as when a Join multiplies its rows, a morsel waits for its turn and writes as it goes.
constexpr size_t mostBytesHeld = 16 << 20;
constexpr size_t mostDecisionsHeld = 32;

/// A position has the morsel's number over that of the row among the morsel's.
constexpr int rowBitsOfPosition = 34;

template <class Step>
double secondsFor(Step step) {
    const Stopwatch watch;
    step();
    return watch.seconds();
}

Batch withoutDeferred(Batch batch) {
    std::ranges::replace_if(
        batch.columns, [](const ColumnPtr& column) { return column && column->selection(); }, nullptr);
    return batch;
}

size_t rowsIn(const std::vector<Batch>& batches) {
    size_t rows = 0;
    for (const Batch& batch : batches)
        rows += batch.rows;
    return rows;
}

}

class Morsel::NodeOutput final : public Output {
public:
    NodeOutput(Morsel& morsel, size_t node, uint64_t position)
        : morsel_(morsel), node_(node), position_(position), counts_(morsel.counts(node)) {}

    /// Runs `step`, and gives the task that sends on what it has sent.
    Task postpone(const std::function<void()>& step) {
        std::vector<Task> tasks;
        postponed_ = &tasks;
        try {
            step();
        } catch (...) {
            tasks.emplace_back(
                [error = std::current_exception()](Output&) { std::rethrow_exception(error); });
        }
        postponed_ = nullptr;
        return [tasks = std::move(tasks)](Output& output) {
            for (const Task& task : tasks)
                task(output);
        };
    }

    void send(size_t port, const Batch& rows) override {
        if (postponed_)
            postponed_->emplace_back([port, rows](Output& later) { later.send(port, rows); });
        else
            morsel_.send(node_, port, rows);
    }

    void send(size_t port, const Batch& batch, std::span<const uint32_t> rows) override {
        if (rows.empty() || !isRead(port))
            countUnread(port, rows.size());
        else if (rows.size() == batch.rows)
            send(port, batch);
        else
            send(port, morsel_.run_.tuning.rewrites ? selectRows(batch, rows) : take(batch, rows));
    }

    void fail(const Batch& batch, const RowErrors& errors) override {
        if (errors.empty())
            return;
        if (postponed_)
            postponed_->emplace_back([batch, errors](Output& later) { later.fail(batch, errors); });
        else
            morsel_.fail(node_, batch, errors);
    }

    bool isRead(size_t port) const override { return morsel_.isRead(node_, port); }
    void countUnread(size_t port, uint64_t rows) override { counts_.outputs[port] += rows; }
    void countDropped(uint64_t rows) override { counts_.dropped += rows; }
    void countSkipped(uint64_t lines) override { counts_.skipped += lines; }

    void countMatches(uint64_t matched, uint64_t missed) override {
        counts_.matched += matched;
        counts_.missed += missed;
    }

    void inOrder(size_t bytes, std::function<void()> action) override {
        morsel_.addAction({node_ + 1, node_, std::move(action)}, bytes);
    }

    void inTurn(Decision decide) override { morsel_.addDecision(node_, std::move(decide)); }

    void enough(uint64_t rowNumber) override {
        morsel_.state_.earlyStop->stop(node_, {morsel_.number_, rowNumber});
        morsel_.hasStopped_ = true;
    }

    void holdBack() override { morsel_.holders_.insert(node_); }
    size_t worker() const override { return morsel_.worker_; }
    uint64_t position() const override { return position_; }

    size_t origin() const override { return morsel_.origin_; }
    void resume(size_t origin) override { morsel_.origin_ = origin; }

    std::optional<uint64_t> expectedSourceRows() const override { return morsel_.state_.expectedSourceRows; }

private:
    Morsel& morsel_;
    size_t node_;
    uint64_t position_;
    NodeCounts& counts_;
    std::vector<Task>* postponed_ = nullptr;
};

void Morsel::start(size_t node, size_t origin, const Operator::Task& task,
                   const std::function<void()>& waitForTurn) {
    origin_ = origin;
    travel(waitForTurn, [&] { call(node, task); });
}

void Morsel::replay(size_t wire, size_t batch, const std::function<void()>& waitForTurn) {
    const Wire& ends = state_.plan.wires[wire];
    origin_ = state_.wires[wire].spool->originOf(batch);
    travel(waitForTurn,
           [&] { deliver(ends, asNode(ends.to, [&] { return state_.wires[wire].spool->read(batch); })); });
}

/// Only once `step` is over is it known that no more rows will reach a node that takes turns. So such nodes
/// decide afterwards, in the plan's order, and the next morsel may decide as soon as this one has.
void Morsel::travel(const std::function<void()>& waitForTurn, const std::function<void()>& step) {
    waitForTurn_ = &waitForTurn;
    attempt(step);
    for (auto& entry : state_.barriers) {
        std::vector<Operator::Task> tasks;
        entry.second.await(number_);
        // Rows that the node still holds may be earlier than one that fails, and may fail too.
        if (NodeState& node = state_.nodes[entry.first];
            node.holdsRows && node.op && !node.finished && mayFail())
            decisions_[entry.first].emplace_back([&node](Output& output) {
                return static_cast<NodeOutput&>(output).postpone([&] { node.op->flush(output); });
            });
        attempt([&] { tasks = decide(entry.first); });
        entry.second.pass();
        attempt([&] { follow(entry.first, tasks); });
    }
    if (mayFail() && std::ranges::any_of(state_.nodes, [](const NodeState& node) {
            return node.holdsRows && node.sequential;
        }))
        attempt([this] { flushHeldRows(); });
}

void Morsel::attempt(const std::function<void()>& step) {
    try {
        step();
    } catch (...) {
        if (!exception_)
            exception_ = std::current_exception();
    }
}

void Morsel::addDecision(size_t node, Decision decide) {
    ROWFLOW_CHECK(state_.barriers.contains(node));
    decisions_[node].push_back(std::move(decide));
    if (decisions_[node].size() > mostDecisionsHeld) {
        takeTurn();
        follow(node, this->decide(node));
    }
}

std::vector<Operator::Task> Morsel::decide(size_t node) {
    std::vector<Operator::Task> tasks;
    for (const Decision& decision : std::exchange(decisions_[node], {}))
        counts(node).serialSeconds +=
            secondsFor([&] { call(node, [&](Output& output) { tasks.push_back(decision(output)); }); });
    return tasks;
}

void Morsel::follow(size_t node, const std::vector<Operator::Task>& tasks) {
    for (const Operator::Task& task : tasks) {
        if (task)
            call(node, task);
    }
}

bool Morsel::isUnwanted(size_t node, uint64_t row) const {
    return state_.earlyStop->isUnwanted(node, {number_, row});
}

void Morsel::call(size_t node, const Operator::Task& task, uint64_t position) {
    run_.throwIfStopping();
    if (std::ranges::count(failuresUnlessUnwanted_, node, &NodeFailure::node) > 0)
        return;
    NodeOutput output(*this, node, position);
    const double outer = std::exchange(innerSeconds_, 0);
    const double seconds = secondsFor([&] {
        try {
            asNode(node, [&] {
                try {
                    task(output);
                } catch (const FailureAtRow& failure) {
                    errors_.push_back({failure.rowNumber, node, failure.what(), std::nullopt});
                }
            });
        } catch (const NodeFailure& failure) {
            if (failure.node != node || !state_.earlyStop->mayStop(node))
                throw;
            failuresUnlessUnwanted_.push_back(failure);
        }
    });
    counts(node).seconds += seconds - innerSeconds_;
    innerSeconds_ = outer + seconds;
}

bool Morsel::isRead(size_t node, size_t port) const {
    return (state_.nodes[node].taps[port] && !state_.tapsAreFull) ||
           std::ranges::any_of(state_.plan.nodes[node].outputs[port].wires,
                               [&](size_t wire) { return state_.wires[wire].active; });
}

void Morsel::send(size_t node, size_t port, Batch batch) {
    if (const size_t most = run_.tuning.batchRows; batch.rows > most) {
        RowList rows;
        for (size_t first = 0; first < batch.rows; first += most) {
            rows.resize(std::min(most, batch.rows - first));
            std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(first));
            send(node, port, selectRows(batch, rows));
        }
        return;
    }
    if (batch.rows == 0)
        return;
    const PlannedNode& planned = state_.plan.nodes[node];
    counts(node).outputs[port] += batch.rows;
    if (run_.dryRun && planned.reach != Reach::Local)
        checkAllowance(node);
    sentUpTo_[node] = std::max(sentUpTo_[node], batch.numbers[batch.rows - 1] + 1);
    if (std::vector<Batch>* tapped = state_.nodes[node].taps[port]; tapped && !state_.tapsAreFull) {
        materialise(batch, markedIn(ColumnSet(batch.columns.size(), true)));
        const auto& onTap = state_.options.onTap;
        addAction({0, node,
                   onTap ? onTap({planned.id, planned.type->outputs[port].name}, batch)
                         : [this, tapped, batch] { tap(*tapped, batch); }},
                  batch.rows * batch.columns.size() * 32);
    }
    for (const size_t index : planned.outputs[port].wires) {
        WireState& wire = state_.wires[index];
        if (!wire.active)
            continue;
        const Wire& ends = state_.plan.wires[index];
        const std::optional<BoundNode>& reader = state_.plan.nodes[ends.to].bound;
        if (wire.direct && ends.input == 0 && reader && reader->properties.inspects) {
            materialise(batch, *reader->properties.inspects, true);
            deliver(ends, batch);
            continue;
        }
        materialise(batch, markedIn(state_.needed[ends.to].inputs[ends.input]));
        if (wire.direct) {
            deliver(ends, withoutDeferred(batch));
        } else {
            const Spool::Block block = wire.spool->pack(batch, origin_);
            addAction({node + 1, node, [&wire, block] { wire.spool->append(block); }}, block.size);
        }
    }
}

/// For a source or a plugin. What another node asks of a table, that table counts.
void Morsel::checkAllowance(size_t node) {
    const PlannedNode& planned = state_.plan.nodes[node];
    const std::shared_ptr<RemoteAllowance>& allowance = state_.plan.references->environment().allowance;
    if (!allowance || (!planned.inputWires.empty() && !planned.reads.empty()))
        return;
    const std::lock_guard lock(state_.progressMutex);
    allowance->check(rowsOut(planned, state_.report.nodes[node].counts) + rowsOut(planned, counts(node)),
                     planned.reach);
}

void Morsel::tap(std::vector<Batch>& tapped, const Batch& batch) {
    const size_t wanted = state_.options.tapRows;
    const size_t held = rowsIn(tapped);
    if (held >= wanted)
        return;
    // Packed and unpacked, the few rows no longer pin the buffers that they came from.
    std::vector<ColumnType> types;
    for (const ColumnPtr& column : batch.columns)
        types.push_back(column->type());
    Spool copy(types);
    copy.append(copy.pack(slice(batch, 0, wanted - held)));
    tapped.push_back(copy.read(0));
    state_.tapsAreFull = std::ranges::all_of(state_.report.tapped,
                                             [&](const auto& port) { return rowsIn(port.second) >= wanted; });
}

void Morsel::takeTurn() {
    innerSeconds_ += secondsFor(*waitForTurn_);
    if (state_.stageHasFailed)
        throw Stopped();
    actionBytes_ = 0;
    for (const Action& action : std::exchange(actions_, {}))
        innerSeconds_ += secondsFor([&] { runAction(action); });
}

void Morsel::deliver(const Wire& wire, Batch batch) {
    for (const auto& prefilter : wire.prefilters) {
        batch = prefilter(std::move(batch), [this](size_t node) { return state_.nodes[node].op.get(); });
        if (batch.rows == 0)
            return;
    }
    NodeState& node = state_.nodes[wire.to];
    const bool isSample = node.holdsRows && state_.sampling;
    if (node.sequential || isSample)
        takeTurn();
    if (isUnwanted(wire.to, 0))
        return;
    if (isSample)
        return deliverSample(wire, batch);
    const uint64_t position = (number_ << rowBitsOfPosition) + counts(wire.to).rowsIn();
    counts(wire.to).inputs[wire.toPort] += batch.rows;
    ROWFLOW_CHECK((position + batch.rows) >> rowBitsOfPosition == number_);
    if (const RowErrors errors = unwritableRows(wire.to, batch); errors.empty()) {
        deliverToOperator(wire, batch, position);
    } else {
        fail(wire.to, batch, errors);
        if (const Batch rest = without(batch, errors.rows()); rest.rows > 0)
            deliverToOperator(wire, rest, position);
    }
}

void Morsel::deliverToOperator(const Wire& wire, const Batch& batch, uint64_t position) {
    NodeState& node = state_.nodes[wire.to];
    if (node.holdsRows && !node.sequential)
        return deliverInTurn(wire, batch);
    const Stopwatch watch;
    call(
        wire.to, [&](Output& output) { node.op->process(wire.input, batch, output); }, position);
    counts(wire.to).serialSeconds += node.sequential ? watch.seconds() : 0;
}

/// Only the node itself is then serial, and not what follows it.
void Morsel::deliverInTurn(const Wire& wire, const Batch& batch) {
    addDecision(wire.to, [&op = *state_.nodes[wire.to].op, &wire, batch](Output& output) {
        return static_cast<NodeOutput&>(output).postpone([&] { op.process(wire.input, batch, output); });
    });
}

/// Those with a late key, where the node is a sink that would lose it.
RowErrors Morsel::unwritableRows(size_t node, const Batch& batch) const {
    RowErrors errors;
    const PlannedNode& sink = state_.plan.nodes[node];
    if (run_.lateKeys->empty() || sink.type->role != Role::Sink || sink.lateKeysFrom != origin_ ||
        (sink.bound && sink.bound->takesLateKeys))
        return errors;
    const Schema& columns = sink.scopes.at(sink.type->inputs.back().name);
    for (size_t row = 0; row < batch.rows; ++row) {
        const std::vector<LateKeys::Key>* keys = run_.lateKeys->of(batch.numbers[row]);
        for (size_t key = 0; keys && key < keys->size(); ++key) {
            if (const std::string& name = (*keys)[key].name;
                std::ranges::count(columns, name, &Field::name) == 0)
                errors.add(row,
                           fmt::format("the row has the key {}, which the first rows lacked, so there is no "
                                       "column for it. Name it in \"types\" of {}, or list the columns "
                                       "to keep in a Select.",
                                       inQuotes(name), state_.plan.nodes[origin_].title()));
        }
    }
    return errors;
}

/// A node that holds rows waits on a service, so a preview gives it no more rows than it can show.
void Morsel::deliverSample(const Wire& wire, const Batch& batch) {
    NodeState& node = state_.nodes[wire.to];
    const Batch rows = slice(batch, 0, state_.options.tapRows - node.rowsSampled);
    node.rowsSampled += rows.rows;
    counts(wire.to).inputs[wire.toPort] += rows.rows;
    call(wire.to, [&](Output& output) {
        if (rows.rows > 0)
            node.op->process(wire.input, rows, output);
        node.op->flush(output);
    });
    if (rows.rows < batch.rows) {
        state_.report.nodes[wire.to].sampled = true;
        addAction({0, wire.to, [this] { state_.tapsAreFull = true; }}, 0);
    }
}

void Morsel::fail(size_t node, const Batch& batch, const RowErrors& errors) {
    const PlannedNode& planned = state_.plan.nodes[node];
    const std::vector<RowError> sorted = errors.inRowOrder();
    if (const std::optional<uint64_t> allowed = state_.nodes[node].allowedErrors) {
        for (size_t i = 0; i < sorted.size() && i <= *allowed; ++i)
            errors_.push_back({batch.numbers[sorted[i].row], node, sorted[i].message, sorted[i].code});
    }
    const size_t port = planned.type->errorPort();
    if (!isRead(node, port)) {
        counts(node).outputs[port] += sorted.size();
        return;
    }
    Batch failed = take(batch, errors.rows());
    for (const size_t watcher : state_.nodes[node].errorWatchers)
        state_.nodes[watcher].op->noteErrorRows(node, failed);
    // A path may have been made with a secret. The record's own text stays as it came.
    if (const std::optional<Schema>& columns = planned.outputs[port].schema;
        planned.inputWires.empty() && columns && columns->front().name == badRowSchema().front().name &&
        !failed.columns.empty() && failed.columns.front() && columns->front().type.storage() == Type::Text) {
        auto files = makeColumn({Type::Text}, failed.rows);
        files->setNulls(failed.columns.front()->nulls());
        for (size_t i = 0; i < failed.rows; ++i)
            files->setText(i,
                           state_.plan.references->redact(std::string(failed.columns.front()->texts()[i])));
        failed.columns.front() = files;
    }
    auto codes = makeColumn({Type::Text}, failed.rows);
    auto messages = makeColumn({Type::Text}, failed.rows);
    for (size_t i = 0; i < sorted.size(); ++i) {
        codes->setText(i, errorCodeName(sorted[i].code));
        messages->setText(i, state_.plan.references->redact(sorted[i].message));
    }
    failed.columns.insert(failed.columns.end(),
                          {repeat(*textCell(planned.id), failed.rows), codes, messages});
    send(node, port, failed);
}

void Morsel::addAction(Action action, size_t bytes) {
    actions_.push_back(std::move(action));
    actionBytes_ += bytes;
    // All the morsels under way may hold an eighth of the limit.
    const size_t ofLimit = run_.tuning.memoryLimit / 8 / mostPiecesUnderWay(run_.tuning.threads);
    if (actionBytes_ > std::clamp(ofLimit, mostBytesHeld / 16, mostBytesHeld))
        takeTurn();
}

void Morsel::runAction(const Action& action) {
    if (isVoid_ || (hasFailed_ && state_.plan.nodes[action.node].type->role == Role::Sink))
        return;
    const double seconds = secondsFor([&] { asNode(action.node, action.run); });
    const std::lock_guard lock(state_.progressMutex);
    NodeCounts& total = state_.report.nodes[action.node].counts;
    total.seconds += seconds;
    total.serialSeconds += seconds;
}

void Morsel::raise(uint64_t row, size_t node, Message message) {
    state_.postponed.raise(state_, {origin_, row}, node, std::move(message));
    hasFailed_ = hasFailed_ || !state_.earlyStop->mayStop(node);
}

void Morsel::judgeErrors() {
    std::ranges::stable_sort(errors_, {},
                             [](const CountedError& error) { return std::pair(error.row, error.node); });
    for (const CountedError& error : errors_) {
        NodeState& node = state_.nodes[error.node];
        if (isUnwanted(error.node, error.row))
            continue;
        if (!error.code)
            raise(error.row, error.node, error.message);
        if (!error.code || node.errorsSeen++ != node.allowedErrors)
            continue;
        const PlannedNode& planned = state_.plan.nodes[error.node];
        Message message = error.message;
        // A reader's own errors already say where they are.
        if (const auto& source = state_.nodes[origin_].op; source && error.code != ErrorCode::BadRow)
            message.row = {origin_, error.row, source->placeOf(error.row)};
        if (planned.outputs[planned.type->errorPort()].wires.empty())
            message.fix = "To set such rows aside and go on, wire the node's \"error\" port.";
        else
            message.fix = fmt::format("That is row error {}, which is more than \"maxErrors\" allows.",
                                      node.errorsSeen);
        if (!run_.dryRun)
            raise(error.row, error.node, message);
        else
            state_.report.nodes[error.node].firstError = state_.plan.references->redactMessage(message);
    }
}

bool Morsel::willFail() const {
    std::map<size_t, uint64_t> errorsOf;
    const auto isOneTooMany = [&](const CountedError& error) {
        const NodeState& node = state_.nodes[error.node];
        return !isUnwanted(error.node, error.row) &&
               (!error.code || node.errorsSeen + errorsOf[error.node]++ == node.allowedErrors);
    };
    return !run_.dryRun && !exception_ &&
           (!failuresUnlessUnwanted_.empty() || std::ranges::any_of(errors_, isOneTooMany));
}

/// For the nodes that hold rows and have no barrier.
void Morsel::flushHeldRows() {
    (*waitForTurn_)();
    if (state_.stageHasFailed || !willFail())
        return;
    for (size_t index = 0; index < state_.nodes.size(); ++index) {
        if (const NodeState& node = state_.nodes[index];
            node.holdsRows && node.sequential && node.op && !node.finished)
            call(index, [&](Output& output) { node.op->flush(output); });
        follow(index, decide(index));
    }
}

void Morsel::settle() {
    isVoid_ = state_.stageHasFailed;
    if (isVoid_)
        return;
    std::erase_if(counts_, [&](const auto& counts) { return isUnwanted(counts.first, 0); });
    {
        const std::lock_guard lock(state_.progressMutex);
        for (const auto& [node, counts] : counts_)
            state_.report.nodes[node].counts += counts;
    }
    for (const auto& [node, upTo] : sentUpTo_)
        state_.nodes[node].sentUpTo = upTo;
    for (const size_t node : holders_)
        state_.postponed.noteHolder(node);
    if (hasStopped_)
        state_.postponed.noteStop(origin_);

    judgeErrors();
    for (const NodeFailure& failure : failuresUnlessUnwanted_) {
        if (!isUnwanted(failure.node, UINT64_MAX))
            raise(state_.nodes[failure.node].sentUpTo, failure.node, failure.message);
    }
    try {
        if (exception_)
            std::rethrow_exception(exception_);
    } catch (const NodeFailure& failure) {
        raise(state_.nodes[failure.node].sentUpTo, failure.node, failure.message);
    }
    state_.stageHasFailed = hasFailed_;
}

std::vector<LaneStep> Morsel::steps(std::optional<double> fraction) {
    const auto stepOf = [self = shared_from_this()](size_t lane, std::function<void()> step) {
        return LaneStep{lane, [self, step = std::move(step)] {
                            try {
                                step();
                            } catch (...) {
                                self->run_.failed = true;
                                throw;
                            }
                        }};
    };
    std::vector<LaneStep> steps{stepOf(0, [this, fraction] {
        settle();
        const std::lock_guard lock(state_.progressMutex);
        state_.fraction = fraction;
    })};
    std::ranges::stable_sort(actions_, {}, &Action::lane);
    for (Action& action : actions_) {
        const size_t lane = action.lane;
        steps.push_back(stepOf(lane, [this, action = std::move(action)] { runAction(action); }));
    }
    actions_.clear();
    return steps;
}

NodeCounts& Morsel::counts(size_t node) {
    auto found = counts_.find(node);
    if (found == counts_.end())
        found = counts_.emplace(node, emptyCounts(state_.plan.nodes[node])).first;
    return found->second;
}

}
