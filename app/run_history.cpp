#include "app/run_history.h"

#include "runtime/os/staged_file.h"
#include "runtime/plan/flow_traits.h"

#include <QDateTime>

#include <algorithm>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

Json recordOf(const Plan& plan, const RunReport& report) {
    constexpr size_t mostWarnings = 20;
    Json whole = reportJson(plan, report);
    const QDateTime started =
        QDateTime::currentDateTimeUtc().addMSecs(-static_cast<qint64>(report.seconds * 1000));
    Json run = Json::object(
        {{"version", RunHistory::version}, {"started", started.toString(Qt::ISODate).toStdString()}});
    for (const char* key : {"status", "seconds", "error", "irreversible"}) {
        if (whole.has(key))
            run.set(key, whole[key]);
    }
    std::vector<Json> warnings = whole["warnings"].items();
    warnings.resize(std::min(warnings.size(), mostWarnings));
    run.set("warnings", Json::array(std::move(warnings)));
    Json nodes = Json::object();
    for (size_t index = 0; index < report.nodes.size(); ++index) {
        const PlannedNode& node = plan.nodes[index];
        if (!node.type || node.type->traits.find<JoinsFlows>())
            continue;
        const NodeCounts& counts = report.nodes[index].counts;
        Json entry = Json::object({{"in", counts.rowsIn()},
                                   {"out", rowsOut(node, counts)},
                                   {"error", counts.outputs[node.type->errorPort()]}});
        if (node.phase == 0 && node.type->role != Role::Transform)
            entry.set("role", node.type->role == Role::Source ? "read" : "write");
        if (const std::optional<double> rate = counts.matchRate())
            entry.set("matchRate", *rate);
        if (const Json& remembered = report.nodes[index].extras.remembered; !remembered.isNull())
            entry.set("remembered", remembered);
        nodes.members().push_back({node.id, std::move(entry)});
    }
    run.set("nodes", std::move(nodes));
    return run;
}

bool isRemembered(const Json& run) {
    return run["status"].text() == "succeeded" &&
           std::ranges::any_of(run["nodes"].members(),
                               [](const Json::Member& node) { return node.value.has("remembered"); });
}

}

RunHistory::RunHistory(const Environment& environment)
    : identity_(environment), stateFolder_(environment.stateFolder),
      path_(stateFolder_ / "history" / (identity_.flow + ".jsonl")) {}

std::vector<Json> RunHistory::runs() const {
    std::vector<Json> runs;
    std::ifstream file(path_);
    for (std::string line; std::getline(file, line);) {
        try {
            runs.push_back(Json::parse(line));
        } catch (const JsonSyntaxError&) {
            // A full disk has cut it short.
            continue;
        }
        if (runs.back()["version"].toInt() > version)
            throw RunError("{} is from a later version of Rowflow. Use that, or delete the file.",
                           path_.string());
    }
    return runs;
}

std::function<Json(const std::string&)> RunHistory::lastRunReader() const {
    return [history = *this](const std::string& node) {
        Json latest;
        Json withSameParameters;
        for (const Json& run : history.runs()) {
            const Json& remembered = run["nodes"][node]["remembered"];
            if (remembered.isNull() || run["status"].text() != "succeeded" ||
                run["connections"].text() != history.identity_.connections)
                continue;
            latest = remembered;
            if (run["parameters"].text() == history.identity_.parameters)
                withSameParameters = remembered;
        }
        return withSameParameters.isNull() ? latest : withSameParameters;
    };
}

std::string RunHistory::add(const Plan& plan, const RunReport& report) const {
    Json run = recordOf(plan, report);
    run.set("connections", identity_.connections);
    run.set("parameters", identity_.parameters);
    try {
        append(run);
    } catch (const RunError& error) {
        if (isRemembered(run))
            return fmt::format(
                "The next run cannot compare with this one: {}. Name a folder with --state-dir.",
                error.what());
    }
    return "";
}

void RunHistory::append(const Json& run) const {
    StateLock lock(stateFolder_, "history of " + identity_.flow);
    lock.take();
    // Messages can quote cells.
    ::mkdir(path_.parent_path().c_str(), 0700);
    const Descriptor file(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
    struct stat before {};
    // The break comes first, so that a line that was cut short spoils no other.
    if (!file || ::fstat(file.number(), &before) != 0 ||
        !writeAll(file.number(), (before.st_size > 0 ? "\n" : "") + run.compact()))
        throw RunError("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
    if (before.st_size == 0)
        forgetOldFlows();
    else if (static_cast<size_t>(before.st_size) > 2 * mostBytes)
        trim();
}

/// Of the older runs, the last one that a Check compares with stays for each set of connections.
void RunHistory::trim() const {
    const std::vector<Json> all = runs();
    std::vector<std::string> kept;
    std::set<std::string> compared;
    size_t bytes = 0;
    for (size_t index = all.size(); index-- > 0;) {
        const bool isBaseline =
            isRemembered(all[index]) && compared.insert(all[index]["connections"].text()).second;
        if (!isBaseline && (kept.size() >= mostRuns || bytes >= mostBytes))
            continue;
        bytes += kept.emplace_back(all[index].compact()).size();
    }
    StagedFile file(path_);
    file.write(fmt::to_string(fmt::join(kept.rbegin(), kept.rend(), "\n")));
    file.stage();
    file.commit();
}

void RunHistory::forgetOldFlows() const {
    std::error_code ignored;
    std::vector<std::pair<fs::file_time_type, fs::path>> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(path_.parent_path(), ignored))
        files.emplace_back(fs::file_time_type::min(), entry.path());
    if (files.size() <= mostFlows + mostFlows / 10)
        return;
    for (auto& [time, path] : files)
        time = fs::last_write_time(path, ignored);
    std::ranges::sort(files);
    for (size_t index = 0; index < files.size() - mostFlows; ++index)
        fs::remove(files[index].second, ignored);
}

}
