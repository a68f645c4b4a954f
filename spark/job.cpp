#include "spark/job.h"

#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "runtime/plan/binder.h"
#include "runtime/run/run.h"
#include "runtime/scheduler/run_state.h"
#include "spark/exchange_nodes.h"
#include "spark/file_pieces.h"
#include "spark/placement.h"
#include "spark/sealed_order.h"
#include "spark/shared_connections.h"
#include "spark/stage_order.h"
#include "spark/stand_in.h"
#include "spark/task_result.h"

#include <QTemporaryDir>

#include <algorithm>

namespace rowflow::spark {
namespace {

/// A slot for each file or table that the flow reads, for as long as they last.
std::vector<Slots> numberingsOf(const Plan& plan) {
    std::vector<Slots> numbering;
    uint64_t next = 1;
    for (const PlannedNode& node : plan.nodes) {
        const FileTable* files = fileTableOf(node);
        const uint64_t wanted = files ? files->paths().size() : node.inputWires.empty() ? 1 : 0;
        numbering.push_back({next, std::min(wanted, allSlots - next)});
        next += numbering.back().count;
    }
    return numbering;
}

/// Of the row that a task's failure is about; 0 if it has none.
uint64_t placeInFailure(const Json& failure) {
    return std::strtoull(failure["place"].text().c_str(), nullptr, 10);
}

}

Job::Job(const Registry& registry, Cluster& cluster, JobOptions options)
    : registry_(registry), state_{.tuning = options.tuning}, cluster_(cluster), options_(std::move(options)) {
}

Job::~Job() = default;

Plan Job::start(const FlowDocument& flow, const Environment& environment) {
    state_.flow = flow;
    state_.plan = bindFirstStage(flow, registry_, refusingStreams(environment));
    Plan plan = state_.plan;
    if (const std::optional<size_t> end = plan.stageEnd())
        plan.problems.push_back(
            {plan.nodes[*end].id, plan.nodes[*end].title(),
             "the nodes after it are known only once it has run, so they cannot be divided "
             "among tasks. Run the flow without --spark."});
    if (!plan.problems.empty())
        return plan;
    state_.layout = cutIntoStages(state_.plan, state_.tuning.rewrites);
    plan.problems = state_.layout.problems;
    if (state_.layout.stages.empty())
        return plan;
    try {
        state_.numbering = numberingsOf(plan);
        makeFolder();
        const std::atomic<bool> never = false;
        RunContext run({.rewrites = state_.tuning.rewrites}, false, never);
        run.plan = &state_.plan;
        countTasks(cluster_.start(state_.folder, plan.references, run), run);
        // The planner cannot see through stand-ins, and must not replace a source once that is watched.
        if (state_.tuning.rewrites && registry_.planner)
            registry_.planner(plan, {});
        replaceNodes(plan);
    } catch (const Error& error) {
        plan.problems.push_back({.message = plan.references->redact(error.what()), .invalidFlow = false});
    }
    return plan;
}

void Job::makeFolder() {
    std::filesystem::path parent = options_.sharedFolder;
    for (const FlowOutput& output : outputsOf(state_.plan)) {
        if (parent.empty() && !OutputFile::isWrittenInPlace(output.path))
            parent = std::filesystem::absolute(output.path).parent_path();
    }
    parent = parent.empty() ? std::filesystem::current_path() : std::filesystem::absolute(parent);
    const std::lock_guard lock(folderMutex_);
    folder_ = std::make_unique<QTemporaryDir>(QFile::decodeName((parent / ".rowflow-spark-XXXXXX").c_str()));
    if (!folder_->isValid())
        throw RunError(
            "Cannot make the job's folder in {}: {}. Name one that all machines share with --spark-dir.",
            parent.string(), folder_->errorString().toStdString());
    state_.folder = QFile::encodeName(folder_->path()).toStdString();
}

void Job::removeFolder() {
    const std::lock_guard lock(folderMutex_);
    folder_.reset();
}

void Job::countTasks(size_t cores, const RunContext& run) {
    constexpr uint64_t bytesOfTask = 256 << 20;
    const std::vector<Stage>& stages = state_.layout.stages;
    const auto firstNodeOf = [&](const Stage& stage) -> const PlannedNode& {
        return state_.plan.nodes[stage.nodes.front()];
    };
    uint64_t bytes = 0;
    for (const Stage& stage : stages)
        bytes += stage.inputs.empty() ? bytesReadBy(firstNodeOf(stage)) : 0;
    // A whole number of tasks for each core, so that none idles at the end of a stage.
    if (options_.tasks == 0)
        options_.tasks = std::min(cores * (bytes / cores / bytesOfTask + 1), mostTasks);

    for (size_t index = 0; index < stages.size(); ++index) {
        const Stage& stage = stages[index];
        StageState& state = state_.stages.emplace_back(StageState{options_.tasks});
        // A task that is not running would leave its share of a connection unused.
        if (const std::optional<size_t> most = mostTasksForConnections(state_, index))
            state.tasks = std::min({state.tasks, cores, *most});
        if (stage.inputs.empty()) {
            state.files = dividedFiles(firstNodeOf(stage), state.tasks, run);
            state.tasks = state.files["pieces"].items().size();
        } else if (stage.hasOneTask) {
            state.tasks = 1;
        }
    }
}

void Job::replaceNodes(Plan& plan) {
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        BoundNode& bound = *plan.nodes[index].bound;
        if (state_.layout.stageOf[index] != onDriver)
            bound = bindStandIn(*this, index);
        if (!plan.nodes[index].inputWires.empty())
            continue;
        bound.start = [this, index, start = bound.start](RunContext& run) {
            std::unique_ptr<Operator> source = start(run);
            sources_[index] = source.get();
            return source;
        };
    }
}

void Job::complete(size_t index, const RunContext& run) {
    StageState& state = state_.stages[index];
    if (!state.results.empty())
        return throwFirstFailure(index);
    const Stage& stage = state_.layout.stages[index];
    const std::vector<Exchange>& exchanges = state_.layout.exchanges;
    StageRequest request{index, state.tasks, options_.tasks};
    for (const size_t exchange : stage.inputs) {
        const size_t sender = exchanges[exchange].from;
        if (sender == onDriver)
            continue;
        complete(sender, run);
        request.exchanges.push_back(exchange);
        if (std::ranges::count(request.senders, sender) == 0)
            request.senders.push_back(sender);
    }
    request.shuffles =
        std::ranges::any_of(stage.outputs, [&](size_t exchange) { return exchanges[exchange].isShuffle(); });
    std::filesystem::create_directory(state_.marksFolder(index));
    request.ticket = sealOrder(orderFor(state_, index), state_.folder);

    std::vector<Json> results = cluster_.run(request, run);
    if (results.size() != state.tasks)
        throw RunError("Spark gave the results of {} tasks, and not of {}.", results.size(), state.tasks);
    std::ranges::sort(results, {}, [](const Json& result) { return result["task"].toInt(); });
    state.results = std::move(results);
    throwFirstFailure(index);
    std::filesystem::create_directory(state_.marksFolder(index) + "/done");
}

void Job::throwFirstFailure(size_t stage) const {
    const Stage& layout = state_.layout.stages[stage];
    // Rows that were dealt out by their keys are in no order from task to task.
    const bool goesByPlace =
        !layout.inputs.empty() && state_.layout.exchanges[layout.inputs.front()].route == Route::Hashed;
    const Json* first = nullptr;
    for (const Json& result : state_.stages[stage].results) {
        const Json& failure = result["failure"];
        if (!failure.isNull() &&
            (!first || (goesByPlace && placeInFailure(failure) - 1 < placeInFailure(*first) - 1)))
            first = &failure;
    }
    if (!first)
        return;
    Message message((*first)["message"].text(), Message::Code::Other, (*first)["fix"].text());
    if (const uint64_t place = placeInFailure(*first); const std::optional<size_t> origin = originOf(place)) {
        const uint64_t number = state_.numbering[*origin].rowNumberOf(place);
        message.row = {*origin, number, sources_.at(*origin)->placeOf(number)};
    }
    if (const std::optional<size_t> node = state_.plan.findNode((*first)["node"].text()))
        throw NodeFailure{*node, message};
    throw RunError(message);
}

NodeReport Job::reportOf(size_t node) const {
    const PlannedNode& planned = state_.plan.nodes[node];
    NodeReport sum{emptyCounts(planned)};
    for (const Json& result : state_.stages[state_.layout.stageOf[node]].results) {
        if (result["nodes"].has(planned.id))
            addNodeResult(sum, result["nodes"][planned.id]);
    }
    addCountedWarnings(planned, sum);
    return sum;
}

std::optional<size_t> Job::originOf(uint64_t place) const {
    const auto found =
        std::ranges::find_if(state_.numbering, [&](Slots numbering) { return numbering.holds(place); });
    return found == state_.numbering.end() ? std::nullopt
                                           : std::optional<size_t>(found - state_.numbering.begin());
}

}
