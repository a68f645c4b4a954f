#include "tests/support/flow_folder.h"

#include "connections/sqlite/sqlite_database.h"
#include "nodes/builtins.h"
#include "runtime/plan/binder.h"

#include <QDir>
#include <QFile>
#include <sqlite3.h>

namespace rowflow::test {

const Registry& builtinRegistry() {
    static Registry registry;
    if (registry.nodeTypes().empty())
        registerBuiltins(registry);
    return registry;
}

void FlowFolder::write(const std::string& name, std::string_view bytes) const {
    QFile file(path(name).c_str());
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes))
        throw std::runtime_error("cannot write " + name);
}

std::string FlowFolder::read(const std::string& name) const {
    QFile file(path(name).c_str());
    return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
}

std::vector<std::string> FlowFolder::names() const {
    std::vector<std::string> names;
    for (const QString& name : QDir(folder_.path()).entryList(QDir::Files | QDir::Hidden, QDir::Name))
        names.push_back(name.toStdString());
    return names;
}

std::string FlowFolder::sql(const std::string& database, const std::string& script) const {
    const SqliteDatabase opened(path(database), SqliteDatabase::Access::Write);
    const auto addRow = [](void* text, int count, char** cells, char**) {
        for (int i = 0; i < count; ++i)
            static_cast<std::string*>(text)
                ->append(cells[i] ? cells[i] : "NULL")
                .append(i + 1 < count ? "|" : "\n");
        return 0;
    };
    std::string rows;
    const std::string quick = "PRAGMA synchronous = OFF;" + script;
    if (const int status = sqlite3_exec(opened.handle(), quick.c_str(), addRow, &rows, nullptr);
        status != SQLITE_OK)
        opened.fail(status);
    return rows;
}

Environment FlowFolder::environment() const {
    return {.folder = folder_.path().toStdString(),
            .readSecret = [](const std::string&) { return "hunter2"; },
            .stateFolder = path("state")};
}

FlowFolder::Outcome FlowFolder::run(const FlowDocument& flow, const RunOptions& options) const {
    return execute(options.dryRun ? bindFlow(flow, builtinRegistry(), environment())
                                  : bindFirstStage(flow, builtinRegistry(), environment()),
                   options);
}

FlowFolder::Outcome FlowFolder::execute(const Plan& plan, const RunOptions& options) const {
    Outcome outcome{Run(plan, options).execute()};
    outcome.json = reportJson(outcome.report.plan ? *outcome.report.plan : plan, outcome.report);
    for (const Problem& problem : outcome.report.problems)
        outcome.message +=
            QString::fromStdString(problem.text()).remove(folder_.path() + '/').toStdString() + '\n';
    return outcome;
}

FlowDocument chainOf(const std::string& nodes) {
    FlowDocument flow;
    flow.connections.set("ref", Json::object({{"type", "sqlite"}, {"path", "ref.db"}}));
    Json list = Json::parse(nodes);
    for (Json& config : list.items()) {
        NodeEntry node{config.has("id") ? config["id"].text() : fmt::format("n{}", flow.nodes.size()),
                       config["type"].text()};
        const NodeType* type = builtinRegistry().findNodeType(node.type);
        if (!config.has("from") && !flow.nodes.empty() && (!type || type->role != Role::Source))
            flow.edges.push_back({{flow.nodes.back().id, "out"}, {node.id, "in"}});
        for (const auto& [input, sources] : config["from"].members()) {
            for (const Json& source : sources.isArray() ? sources.items() : std::vector{sources}) {
                const size_t dot = source.text().rfind('.');
                flow.edges.push_back(
                    {{source.text().substr(0, dot), source.text().substr(dot + 1)}, {node.id, input}});
            }
        }
        for (const char* key : {"id", "type", "from"})
            config.remove(key);
        node.config = config;
        flow.nodes.push_back(node);
    }
    return flow;
}

}
