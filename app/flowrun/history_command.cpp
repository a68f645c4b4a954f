#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"
#include "app/run_history.h"
#include "runtime/os/log.h"
#include "runtime/text/count_of.h"

#include <QDateTime>

namespace rowflow {
namespace {

uint64_t totalOf(const Json& run, const char* count, std::string_view role = {}) {
    uint64_t total = 0;
    for (const auto& [id, node] : run["nodes"].members())
        total += role.empty() || node["role"].text() == role ? static_cast<uint64_t>(node[count].toInt()) : 0;
    return total;
}

void addRun(TextTable& table, const Json& run) {
    std::vector<std::string> rates;
    for (const auto& [id, node] : run["nodes"].members()) {
        if (node.has("matchRate"))
            rates.push_back(fmt::format("{} {} matched", id, percentText(node["matchRate"].toDouble())));
    }
    const QDateTime started =
        QDateTime::fromString(QString::fromStdString(run["started"].text()), Qt::ISODate);
    const bool hasWritten = run["status"].text() == "succeeded" || run["status"].text() == "partlyCommitted";
    table.add({started.toLocalTime().toString("yyyy-MM-dd HH:mm:ss").toStdString(), run["status"].text(),
               fmt::format("{:.1f}", run["seconds"].toDouble()), digitsOf(totalOf(run, "out", "read")),
               hasWritten ? digitsOf(totalOf(run, "out", "write")) : "", digitsOf(totalOf(run, "error")),
               forTerminal(fmt::to_string(fmt::join(rates, ", ")))});
    const auto addNote = [&](const std::string& text) {
        table.add({"", "", "", "", "", "", forTerminal(text, 300)});
    };
    if (run.has("error"))
        addNote(run["error"]["message"].text());
    for (const Json& warning : run["warnings"].items())
        addNote("Warning: " + warning.text());
}

int listRuns(const CommandLine& line, const Registry& /*registry*/) {
    line.expectArguments(1, 1, "history FLOW");
    const std::vector<Json> all = RunHistory(line.environment()).runs();
    if (all.empty()) {
        loadFlow(line.arguments.front());
        printLog("This flow has not been run with this state folder.\n");
        return Success;
    }
    const std::span<const Json> latest = std::span(all).last(std::min(all.size(), line.rows));
    if (line.has("json")) {
        for (const Json& run : latest)
            fmt::print("{}\n", run.compact());
        return Success;
    }
    TextTable table({2, 3, 4, 5});
    table.add({"Started", "Status", "Seconds", "Read", "Written", "Errors", "Notes"});
    for (const Json& run : latest)
        addRun(table, run);
    fmt::print("{}", table.text());
    return Success;
}

}

Command historyCommand() {
    return {"history",
            {{"history FLOW", "List its last runs, with their counts, warnings and match rates."}},
            listRuns,
            {},
            false};
}

}
