#include "plugins/process/process_node.h"

#include "nodes/traits/distribution.h"
#include "plugins/node_columns.h"
#include "plugins/process/child_program.h"
#include "plugins/process/exchange_format.h"
#include "runtime/plan/plan.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

struct ProcessPlan {
    /// Without its greeting, which depends on the run.
    ChildProgram::Launch launch;
    Json greeting;
    std::string title;
    Role role;
    NodeArguments arguments;
    std::vector<ProgramOutput> outputs;
    std::vector<ExtendedRows> extended;
};

/// The programs of one node in one run: one for each worker that has a batch for it at the same time.
/// For a sink it is also the change, since the program learns only at the commit that its rows are final.
class ProgramPool : public Change {
public:
    ProgramPool(const ProcessPlan& plan, const RunContext& run)
        : launch_(plan.launch), title_(plan.title), run_(run) {
        Json greeting = plan.greeting;
        greeting.set("preview", run.dryRun);
        launch_.greeting = greeting.compact();
        // The first starts up while the rows are on their way.
        idle_.push_back(std::make_unique<ChildProgram>(launch_));
    }

    /// A program that fails is not used again.
    std::string ask(const std::string& request) {
        std::unique_ptr<ChildProgram> program = takeIdle();
        if (!program)
            program = std::make_unique<ChildProgram>(launch_);
        std::string answer = program->ask(request, run_);
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(program));
        return answer;
    }

    void finish(const RunContext* interruptedBy) {
        while (const std::unique_ptr<ChildProgram> program = takeIdle()) {
            program->finish(endRequest, interruptedBy);
            if (const std::string messages = program->lastMessages(); !messages.empty())
                messages_.insert(messages);
        }
    }

    /// Of the programs that have finished.
    const std::set<std::string>& messages() const { return messages_; }

    Kind kind() const override { return Kind::Database; }
    std::string target() const override { return "the rows of " + title_; }
    void prepare() override {}
    void commit() override { finish(nullptr); }

private:
    std::unique_ptr<ChildProgram> takeIdle() {
        const std::lock_guard lock(mutex_);
        if (idle_.empty())
            return nullptr;
        std::unique_ptr<ChildProgram> program = std::move(idle_.back());
        idle_.pop_back();
        return program;
    }

    ChildProgram::Launch launch_;
    std::string title_;
    const RunContext& run_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<ChildProgram>> idle_;
    std::set<std::string> messages_;
};

class ProcessOperator : public Operator {
public:
    ProcessOperator(std::shared_ptr<const ProcessPlan> plan, RunContext& run)
        : plan_(std::move(plan)), run_(run) {
        const auto create = [&] { return std::make_shared<ProgramPool>(*plan_, run); };
        programs_ = plan_->role == Role::Sink
                        ? run.change<ProgramPool>(fmt::format("program of node {}", run.startingNode), create)
                        : create();
    }

    void process(size_t, const Batch& rows, Output& output) override {
        RowErrors errors;
        const Batch arguments = plan_->arguments.evaluate(rows, errors);
        const RowList asked = otherRows(errors.rows(), rows.rows);
        if (asked.empty())
            return output.fail(rows, errors);
        const ProgramAnswer answer =
            parseAnswer(programs_->ask(batchRequest(without(arguments, errors.rows()))), plan_->outputs,
                        asked.size(), *plan_->launch.references);
        errors.addFromTaken(answer.errors, asked);
        output.fail(rows, errors);

        std::vector<bool> hasLeft(rows.rows);
        for (size_t port = 0; port < answer.outputs.size(); ++port) {
            RowList origins = answer.outputs[port].origins;
            RowList failed;
            for (uint32_t i = 0; i < origins.size(); ++i) {
                origins[i] = asked[origins[i]];
                hasLeft[origins[i]] = true;
                if (errors.has(origins[i]))
                    failed.push_back(i);
            }
            if (origins.empty())
                continue;
            const bool isEachOnce =
                origins.size() == rows.rows && std::ranges::adjacent_find(origins) == origins.end();
            const Batch given = plan_->extended[port].apply(isEachOnce ? rows : take(rows, origins),
                                                            answer.outputs[port].values);
            output.send(port, without(given, failed));
        }
        if (plan_->role != Role::Sink)
            output.countDropped(std::ranges::count_if(
                asked, [&](uint32_t row) { return !hasLeft[row] && !errors.has(row); }));
    }

    Task next() override {
        if (plan_->role != Role::Source || isExhausted_)
            return {};
        ProgramAnswer answer = parseAnswer(programs_->ask(batchRequest({{}, run_.tuning.batchRows})),
                                           plan_->outputs, std::nullopt, *plan_->launch.references);
        isExhausted_ = answer.done;
        const size_t count = answer.outputs.front().origins.size();
        const RowNumbers numbers{std::exchange(rowsGiven_, rowsGiven_ + count)};
        return [answer = std::move(answer), count, numbers](Output& output) {
            const ProgramAnswer::Rows& rows = answer.outputs.front();
            output.fail({rows.texts, count, numbers}, answer.errors);
            output.send(0, without({rows.values, count, numbers}, answer.errors.rows()));
        };
    }

    void finish() override {
        if (plan_->role != Role::Sink)
            programs_->finish(&run_);
    }

    void report(OperatorReport& report) const override {
        for (const std::string& messages : programs_->messages())
            report.warnings.push_back("its program printed:\n" + messages);
    }

private:
    std::shared_ptr<const ProcessPlan> plan_;
    const RunContext& run_;
    std::shared_ptr<ProgramPool> programs_;
    bool isExhausted_ = false;
    uint64_t rowsGiven_ = 0;
};

/// The program works in its own folder, where a relative path would mean something else.
Json withAbsolutePaths(const Setting& setting, Json value) {
    if (setting.kind == SettingKind::InputFile || setting.kind == SettingKind::OutputFile) {
        if (value.text() == "-")
            throw FlowError("a plugin's program cannot use standard input or output. Name a file.");
        return value.text().empty() ? value : Json(std::filesystem::absolute(value.text()).string());
    }
    for (Json& item : value.items())
        item = withAbsolutePaths(setting.parts.front(), item);
    for (Json::Member& member : value.members())
        member.value =
            withAbsolutePaths(*std::ranges::find(setting.parts, member.key, &Setting::key), member.value);
    return value;
}

Json columnsJson(const Schema& columns) {
    Json list = Json::array();
    for (const Field& field : columns)
        list.items().push_back(Json::object({{"name", field.name}, {"type", typeName(field.type.type)}}));
    return list;
}

Json greetingOf(const BindContext& node, const ProcessPlan& plan) {
    const NodeType& type = *node.planned().type;
    Json settings = Json::object();
    for (const Setting& setting : ownSettingsOf(type))
        settings.set(setting.key,
                     inSetting(setting.key, [&] { return withAbsolutePaths(setting, node[setting.key]); }));
    Json outputs = Json::array();
    for (const ProgramOutput& output : plan.outputs)
        outputs.items().push_back(
            Json::object({{"name", output.port}, {"columns", columnsJson(output.columns)}}));
    const Json input = plan.role == Role::Source ? Json() : columnsJson(plan.arguments.schema());
    return Json::object({{"protocol", protocolVersion},
                         {"node", type.type},
                         {"settings", settings},
                         {"input", input},
                         {"outputs", outputs}});
}

Schema addedColumns(const BindContext& node, const std::vector<ProcessNode::ColumnSpec>& specs,
                    const Schema& arguments) {
    // As with functions, text made from local numbers must not then be read as standard.
    const bool mayBeLocal = std::ranges::any_of(
        arguments, [](const Field& field) { return field.type.spelling.decimalMark != '.'; });
    Schema columns;
    for (const ProcessNode::ColumnSpec& spec : specs) {
        const Json& given = node[spec.setting];
        std::string name = spec.setting.empty() ? spec.name : given.text();
        if (name.empty())
            throw SettingError(spec.setting, "it needs the name of a column.");
        // A column that is picked from the input is found as any other is, whatever its letter case.
        const Settings& settings = node.planned().type->settings;
        if (const auto setting = std::ranges::find(settings, spec.setting, &Setting::key);
            setting != settings.end() && setting->kind == SettingKind::Column)
            name =
                inSetting(spec.setting, [&] { return node.input()[requireColumn(node.input(), name)].name; });
        columns.push_back({name, {spec.type}});
        if (spec.type == Type::Text && mayBeLocal)
            columns.back().type.spelling = {0, true};
    }
    return columns;
}

BoundNode bindProcessNode(BindContext& node, const ProcessNode& process) {
    const NodeType& type = *node.planned().type;
    const auto plan = std::make_shared<ProcessPlan>();
    plan->title = node.planned().title();
    plan->role = type.role;
    plan->launch = {.command = process.command,
                    .folder = process.folder,
                    .patience = std::chrono::milliseconds(node["timeoutMs"].toInt()),
                    .references = node.plan().references};
    for (const ProcessNode::ColumnSpec& spec : process.input) {
        if (spec.setting.empty())
            plan->arguments.addColumn(node, spec.name, spec.type);
        else
            plan->arguments.addSetting(node, spec.setting, [&](size_t) { return spec.type; });
    }
    const Schema arguments = plan->arguments.schema();
    for (size_t port = 0; port < process.outputs.size(); ++port) {
        const std::string& name = type.outputs[port].name;
        plan->outputs.push_back({name, addedColumns(node, process.outputs[port], arguments)});
        plan->extended.emplace_back(node, name, plan->outputs.back().columns, plan->arguments.columnsUsed());
    }
    if (type.role == Role::Source) {
        Schema spelled = plan->outputs.front().columns;
        for (Field& field : spelled)
            field.type = {Type::Text};
        node.setErrorColumns(spelled);
    }
    plan->greeting = greetingOf(node, *plan);
    node.explain(fmt::format("runs {} in {}", fmt::join(process.command, " "), process.folder.string()));
    if (!arguments.empty())
        node.explain(fmt::format("sends it only {}", fmt::join(namesOf(arguments), ", ")));

    Properties properties{.rowWise = process.parallel && type.role == Role::Transform};
    if (!process.parallel)
        properties.traits.add(
            NotDistributable{"its plugin is not declared \"parallel\", so it needs all rows"});
    return {.start = [plan](RunContext& run) { return std::make_unique<ProcessOperator>(plan, run); },
            .sequential = !process.parallel,
            .needs = passesThrough(plan->arguments.columnsUsed()),
            .streams = type.role == Role::Transform,
            .properties = properties};
}

}

void runAsProcess(NodeType& type, ProcessNode process, int64_t timeoutMs) {
    type.settings.push_back({.key = "timeoutMs",
                             .kind = SettingKind::Integer,
                             .label = "Timeout (ms)",
                             .help = "The run fails if the plugin's program makes no progress for this long.",
                             .defaultValue = timeoutMs,
                             .advanced = true,
                             .minimum = 1,
                             .maximum = 1e9});
    type.bind = [process = std::move(process)](BindContext& node) { return bindProcessNode(node, process); };
}

}
