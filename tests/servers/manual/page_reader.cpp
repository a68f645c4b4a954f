#include "tests/servers/manual/page_reader.h"

#include "runtime/plan/registry.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace rowflow::test {
namespace {

/// The commands that cannot run here. A block that has one is only checked.
const QRegularExpression notRun(
    // They build or install, as scripts/test and tests/install/run do.
    "^(scripts/(start|test|install-packages|fuzz)|cmake|cpack|sudo apt) "
    // They time the machine for minutes.
    "|\\btests/benchmarks/"
    // It needs PySpark. tests/spark/run has that.
    "| --spark "
    // It needs a keychain. SecretsTest has one.
    "|^rowflow-keychain ",
    QRegularExpression::MultilineOption);

/// Code that the plugin tests build or load.
const char* const pluginSources[] = {
    "resources/plugin-templates/native/node.cpp", "resources/plugin-templates/python/node.py",
    "resources/plugin-templates/python/plugin.json", "tests/sample_plugins/native/reach_plugin.cpp",
    "tests/sample_plugins/native/sample_plugin.cpp"};

bool isFromAPlugin(const QString& text) {
    return std::ranges::any_of(pluginSources, [&](const char* path) {
        return sourceText(path).simplified().contains(text.simplified());
    });
}

/// In `shown`, … stands for any lines or for the rest of one. Times and the ends of lines do not count.
void compareOutput(QString printed, QString shown) {
    static const QRegularExpression unsteady("(?<=\"seconds\": |Finished in )[\\d.]+| +$",
                                             QRegularExpression::MultilineOption);
    QStringList lines = shown.remove(unsteady).split('\n');
    lines.removeLast();
    QString pattern;
    for (const QString& line : lines) {
        pattern += line == "…"          ? "(?:.*\n)*?"
                   : line.endsWith("…") ? QRegularExpression::escape(line.chopped(1)) + ".*\n"
                                        : QRegularExpression::escape(line) + '\n';
    }
    if (!printed.isEmpty() && !printed.endsWith('\n'))
        printed += '\n';
    if (!printed.remove(unsteady).contains(QRegularExpression(QRegularExpression::anchoredPattern(pattern))))
        throw RunError("the output is not as shown, but:\n{}", printed.toStdString());
}

Json nodeOf(const std::string& type, const std::string& config) {
    return Json::object({{"id", type}, {"type", type}, {"config", Json::parse(json(config))}});
}

Json computing(const std::string& expression) {
    Json node = nodeOf("compute", "{}");
    const Json field = Json::object({{"name", "value"}, {"expression", expression}});
    node.set("config", Json::object({{"fields", Json::array({field})}}));
    return node;
}

/// A node that gets rows from the connection.
Json nodeUsing(const std::string& id, const std::string& type) {
    if (type == "file")
        return nodeOf("lookup", fmt::format("{{'lookupConnectionId': '{}', 'keys': [{{'expression': 'sku', "
                                            "'column': 'sku'}}]}}",
                                            id));
    if (type == "http")
        return nodeOf(
            "readHttp",
            fmt::format("{{'connectionId': '{}', 'path': '/orders', 'recordPath': 'data', 'paging': 'none'}}",
                        id));
    const char* table = type == "salesforce" ? "Account" : type == "lookups" ? "size" : "customers";
    return nodeOf("readSql", fmt::format("{{'connectionId': '{}', 'table': '{}'}}", id, table));
}

}

PageReader::PageReader(const StandIns& standIns)
    : standIns_(standIns), shell_(standIns.variables()),
      flow_(Json::parse(json("{'version': 1, 'parameters': {'since': '2026-01-01T00:00:00Z'}}"))) {
    flow_.set("connections", standIns.connections());
    shell_.home.sql("flows/crm.db", shell_.home.read("flows/tables.sql"));
    shell_.run("mkdir -p exports/2026 && flowrun inputs.flow.json");
}

void PageReader::follow(const ManualExample& example) {
    const QString& language = example.language;
    const bool isShell = language == "sh" || language == "console";
    if (isShell && QString(example.text).replace('\n', " \n").contains(notRun))
        return checkWithoutRunning(example.text);

    const QString text = standIns_.redirect(example.text);
    unusedFiles_.removeIf([&](const QString& name) { return text.contains(name); });
    if (!example.fileName.isEmpty()) {
        shell_.save(example.fileName, text);
        unusedFiles_ += example.fileName;
    } else if (isShell) {
        followCommands(text, language == "console");
    } else if (language == "crontab") {
        shell_.save("~/job", text.section(' ', 5));
        shell_.run("env -i -C ~ HOME=\"$HOME\" PATH=/usr/bin:/bin sh job");
    } else if (language == "sql") {
        for (const QString& line : text.split('\n', Qt::SkipEmptyParts))
            runNodes({computing(line.toStdString())});
    } else if (language == "csv") {
        compareOutput(lastRows_, text);
    } else if (language == "cpp" || language == "python" || text.contains("\"command\":")) {
        if (!isFromAPlugin(text))
            throw RunError("no plugin that the tests load has this code.");
    } else if (language == "json") {
        followJson(text);
    } else {
        throw RunError("this is no known kind of example. tests/README.md lists them.");
    }
}

void PageReader::followCommands(const QString& text, bool showsOutput) {
    // After a prompt, only a backslash tells the rest of a command from its output.
    static const QRegularExpression plain("\\G\n*(.+(?:\n .*)*)\n()");
    static const QRegularExpression prompted("\\G\\$ ((?:.*\\\\\n)*.*)\n((?:(?!\\$ ).*\n)*)");
    qsizetype end = 0;
    for (const QRegularExpressionMatch& found : (showsOutput ? prompted : plain).globalMatch(text)) {
        const QString printed = shell_.run(found.captured(1));
        if (found.captured(1).endsWith('&'))
            standIns_.awaitServer(found.captured(1));
        if (showsOutput)
            compareOutput(printed, found.captured(2));
        end = found.capturedEnd();
    }
    if (end != text.size())
        throw RunError("this is not a command: {}", text.mid(end).toStdString());
}

void PageReader::checkWithoutRunning(const QString& text) {
    static const QRegularExpression script("\\b(?:scripts|tests)/[\\w/.-]+");
    static const QRegularExpression flowrun("\\bflowrun .*");
    static const QRegularExpression option(" --[a-z-]+");
    for (const QRegularExpressionMatch& found : script.globalMatch(text)) {
        if (!QFileInfo::exists(ROWFLOW_SOURCE_DIR "/" + found.captured()))
            throw RunError("there is no {}.", found.captured().toStdString());
    }
    for (const QRegularExpressionMatch& command : flowrun.globalMatch(text)) {
        for (const QRegularExpressionMatch& found : option.globalMatch(command.captured())) {
            if (!shell_.run("flowrun --help").contains(found.captured() + ' '))
                throw RunError("flowrun has no option{}.", found.captured().toStdString());
        }
    }
}

void PageReader::followJson(const QString& text) {
    if (text.startsWith('"'))
        return followMembers(Json::parse('{' + text.toStdString() + '}'));
    const std::vector<Json> objects = Json::parse('[' + text.toStdString() + ']').items();
    const Json& first = objects.at(0);
    if (first.has("id") && first.has("type"))
        runNodes(objects);
    else if (first.has("version") && first.has("nodes"))
        runFlow(first);
    else if (first.has("protocol") || first.has("columns") || first.has("outputs"))
        followProtocol(first);
    else
        throw RunError(
            "this JSON is no flow, node or line of the protocol. tests/README.md lists the kinds.");
}

void PageReader::followMembers(const Json& members) {
    for (const auto& [key, value] : members.members()) {
        Json merged = flow_[key].isObject() ? flow_[key] : Json::object();
        for (const auto& [name, part] : value.members())
            merged.set(name, part);
        flow_.set(key, value.isObject() ? merged : value);
    }
    for (const auto& [id, connection] : members["connections"].members())
        runNodes({nodeUsing(id, connection["type"].text())});
    for (const Json::Member& lookup : members["lookups"].members())
        runNodes({computing(fmt::format("LOOKUP('1', '{}')", lookup.key))});
    runNodes({computing(members.has("lookupServer") ? "LOOKUP('1', 'country')" : "1")});
}

void PageReader::followProtocol(const Json& line) {
    if (!line.has("errors") && (line.has("protocol") || line.has("columns"))) {
        sentLines_ += QString::fromStdString(line.compact()) + '\n';
        return;
    }
    shell_.save("~/sent", sentLines_ + "{\"end\":true}\n");
    const QString answers = shell_.run("PYTHONPATH=\"$SOURCE/plugins/python\" python3 -B "
                                       "\"$SOURCE/resources/plugin-templates/python/node.py\" <~/sent");
    compareOutput(answers.section('\x1E', -1), QString::fromStdString(line.compact()) + '\n');
}

void PageReader::runNodes(std::vector<Json> nodes) {
    const auto plays = [](const Json& node, Role role) {
        const NodeType* type = builtinRegistry().findNodeType(node["type"].text());
        return type && type->role == role;
    };
    if (!plays(nodes.front(), Role::Source))
        nodes.insert(nodes.begin(), nodeOf("readCsv", "{'path': 'rows.csv'}"));
    if (!plays(nodes.back(), Role::Sink))
        nodes.push_back(nodeOf("writeCsv", "{'path': 'example.csv'}"));
    Json edges = Json::array();
    for (size_t node = 1; node < nodes.size(); ++node) {
        const Json& before = nodes[node - 1];
        // Sinks share one source.
        const std::string from =
            plays(before, Role::Sink) ? edges.items().back()["from"].text() : before["id"].text() + ".out";
        edges.items().push_back(Json::object({{"from", from}, {"to", nodes[node]["id"].text() + ".in"}}));
    }
    Json flow = flow_;
    flow.set("nodes", Json::array(std::move(nodes)));
    flow.set("edges", std::move(edges));
    runFlow(std::move(flow));
    lastRows_ = QString::fromStdString(shell_.home.read("flows/example.csv"));
}

void PageReader::runFlow(Json flow) {
    const auto save = [&] { shell_.home.write("flows/example.flow.json", flow.compact()); };
    Json nodes = flow["nodes"];
    for (Json& node : nodes.items()) {
        if (node["type"].text() != "readKafka")
            continue;
        // A topic has no end, so the flow is checked as it is and then given one.
        save();
        shell_.run("flowrun check ~/flows/example.flow.json");
        Json config = node["config"];
        config.set("stopAtEnd", true);
        node.set("config", std::move(config));
    }
    flow.set("nodes", std::move(nodes));
    save();
    shell_.run("flowrun ~/flows/example.flow.json --report ~/report");
    const Json report = Json::parse(shell_.home.read("report"));
    for (const auto& [id, node] : report["nodes"].members()) {
        if (node["rows"]["in"].toInt() + node["rows"]["out"].toInt() == 0 ||
            (node.has("lookup") && node["lookup"]["matched"].toInt() == 0))
            throw RunError("{} had no rows, or no matches: {}", id, node.compact());
    }
}

}
