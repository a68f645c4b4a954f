#include "app/flowrun/command_line.h"

#include "app/flowrun/commands.h"
#include "app/flowrun/spark_run.h"
#include "app/flowrun/text_table.h"
#include "app/process.h"
#include "app/run_history.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QCommandLineParser>
#include <QRegularExpression>

#include <algorithm>
#include <cmath>

namespace rowflow {
namespace {

uint64_t memoryIn(const QString& text) {
    const QRegularExpressionMatch parts =
        QRegularExpression(R"(^(\d{1,9}(?:\.\d+)?) ?([KMGT])I?B?$)").match(text.toUpper());
    const double bytes =
        parts.hasMatch() ? std::ldexp(parts.captured(1).toDouble(),
                                      10 * (1 + static_cast<int>(QString("KMGT").indexOf(parts.captured(2)))))
                         : 0;
    if (bytes < 1024 || bytes > 1e18)
        throw UsageError("--memory-limit takes a size such as 512MB or 2GB, not {}.",
                         inQuotes(text.toStdString()));
    return static_cast<uint64_t>(bytes);
}

size_t countIn(const QCommandLineParser& parser, const char* option, size_t fallback, size_t most) {
    if (!parser.isSet(option))
        return fallback;
    const qulonglong count = parser.value(option).toULongLong();
    if (count < 1 || count > most)
        throw UsageError("--{} takes a whole number from 1 to {}, not {}.", option, most,
                         inQuotes(parser.value(option).toStdString()));
    return count;
}

[[noreturn]] void explainParseFault(const QCommandLineParser& parser) {
    if (parser.unknownOptionNames().isEmpty())
        throw UsageError("{}", parser.errorText().toStdString());
    std::vector<std::string> known;
    for (const Option& option : allOptions())
        known.push_back("--" + option.names.back());
    const std::string name = parser.unknownOptionNames().first().toStdString();
    const std::string option = (name.size() == 1 ? "-" : "--") + name;
    throw UsageError("There is no option {}. {}", option, suggestName(option, known));
}

}

const std::vector<Command>& allCommands() {
    static const std::vector<Command> commands{
        {"run",
         {{"FLOW [OPTION]...", "Run the flow."}},
         runCommand,
         {{{"if-running"},
           "While the same flow runs with the same parameters: wait (default), fail or run.",
           "WHAT"}}},
        {"check", {{"check FLOW", "Check it against its files and tables, changing nothing."}}, checkCommand},
        {"explain", {{"explain FLOW", "Show how each node will work, and its columns."}}, explainCommand},
        {"preview",
         {{"preview FLOW NODE[.PORT]", "Show the first rows of a port, writing nothing."}},
         previewCommand},
        diagnoseCommand(),
        testCommand(),
        historyCommand(),
        {"nodes",
         {{"nodes [TYPE]", "List the nodes and connections, or the settings of one."}},
         nodesCommand},
        {"functions",
         {{"functions [NAME]", "List the functions of expressions, or describe one."}},
         functionsCommand},
        {"cache",
         {{"cache list", "List the cache stores."},
          {"cache show STORE", "Show the entries of one."},
          {"cache clear STORE", "Remove them."}},
         cacheCommand},
        serveCommand(),
        pluginsCommand(),
        newPluginCommand(),
        schemaCommand(),
        manualCommand(),
        completeCommand(),
        sparkTaskCommand(),
        {"help"}};
    return commands;
}

std::vector<Option> allOptions() {
    std::vector<Option> options{
        {{"p", "param"}, "Set a parameter of the flow. May be repeated.", "NAME=VALUE"},
        {{"connections"}, "Add or replace connections from a JSON file.", "FILE"},
        {{"report"}, "Write the status and the row counts as JSON, after a failure too.", "FILE"},
        {{"q", "quiet"}, "Print only errors and warnings."},
        {{"threads"}, "How many threads to use. Default: one for each core.", "N"},
        {{"batch-rows"}, "The most rows in a batch. Default: 4096.", "N"},
        {{"memory-limit"}, "Use temporary files past this, such as 512MB. Default: half of all.", "SIZE"},
        {{"no-rewrites"}, "Run the flow as written, on the plain code paths."},
        {{"state-dir"}, "Where cache stores and history live. Default: ~/.local/state/rowflow.", "DIR"},
        {{"plugin-path"}, "Also load the plugins in this folder. May be repeated.", "DIR"},
        {{"no-plugins"}, "Load no plugins."},
        {{"rows"}, "For preview, history and cache show: how many rows. Default: 20.", "N"},
        {{"path"}, "For cache: the file of the stores, if it is not the default one.", "FILE"},
        {{"json"}, "For diagnose and history: print JSON."},
        {{"markdown"}, "For nodes and functions: print the whole reference page."}};
    for (const Command& command : allCommands())
        options.insert(options.end(), command.options.begin(), command.options.end());
    options.insert(options.end(), {{{"h", "help"}, "Show this help."}, {{"version"}, "Show the version."}});
    return options;
}

std::string CommandLine::valueOf(const std::string& option) const {
    return !has(option) || options.at(option).empty() ? "" : options.at(option).back();
}

void CommandLine::expectArguments(size_t least, size_t most, std::string_view form) const {
    if (arguments.size() < least || arguments.size() > most)
        throw UsageError("Too {} arguments. Write: flowrun {}", arguments.size() < least ? "few" : "many",
                         form);
}

Environment CommandLine::environment() const {
    Environment environment = environmentFor(arguments.empty() ? "" : arguments.front());
    environment.parameters = parameters;
    if (!stateFolder.empty())
        environment.stateFolder = stateFolder;
    if (!connectionsFile.empty()) {
        const Json file = loadJsonFile(connectionsFile);
        environment.connections =
            file["connections"].isObject() && !file["connections"].has("type") ? file["connections"] : file;
        environment.flowFiles.emplace_back(connectionsFile);
        environment.connectionsFolder = std::filesystem::path(connectionsFile).parent_path();
        const auto isConnection = [](const Json::Member& member) { return member.value["type"].isString(); };
        if (!environment.connections.isObject() ||
            !std::ranges::all_of(environment.connections.members(), isConnection))
            throw FlowError("{} must map ids to connections, such as {{\"crm\": {{\"type\": \"sqlite\", "
                            "\"path\": \"crm.db\"}}}}.",
                            connectionsFile);
    }
    if (!arguments.empty())
        environment.lastRun = RunHistory(environment).lastRunReader();
    return environment;
}

CommandLine parseCommandLine(int argc, char** argv) {
    QCommandLineParser parser;
    const std::vector<Option> options = allOptions();
    for (const Option& option : options) {
        QStringList names;
        for (const std::string& name : option.names)
            names << name.c_str();
        parser.addOption({names, {}, option.value.c_str()});
    }
    if (!parser.parse(QStringList(argv, argv + argc)))
        explainParseFault(parser);

    std::vector<std::string> commands;
    for (const Command& command : allCommands())
        commands.push_back(command.name);
    CommandLine line;
    for (const Option& option : options) {
        const std::string& name = option.names.back();
        if (!parser.isSet(name.c_str()))
            continue;
        std::vector<std::string>& values = line.options[name];
        for (const QString& value : option.value.empty() ? QStringList() : parser.values(name.c_str()))
            values.push_back(value.toStdString());
    }
    for (const QString& argument : parser.positionalArguments())
        line.arguments.push_back(argument.toStdString());
    if (parser.isSet("help") || parser.isSet("version")) {
        line.command = parser.isSet("help") ? "help" : "version";
    } else if (line.arguments.empty()) {
        throw UsageError("Name a flow file or a command.");
    } else if (const std::string first = line.arguments.front(); std::ranges::count(commands, first) > 0) {
        line.command = first;
        line.arguments.erase(line.arguments.begin());
    } else if (std::error_code absent;
               first.find_first_of("./") == std::string::npos && !std::filesystem::exists(first, absent)) {
        throw UsageError("{} is neither a flow file nor a command. {}", inQuotes(first),
                         suggestName(first, commands));
    } else {
        line.command = "run";
    }

    for (const QString& assignment : parser.values("param")) {
        if (assignment.indexOf('=') < 1)
            throw UsageError("-p takes NAME=VALUE, not {}.", inQuotes(assignment.toStdString()));
        line.parameters[assignment.section('=', 0, 0).toStdString()] =
            assignment.section('=', 1).toStdString();
    }
    line.connectionsFile = parser.value("connections").toStdString();
    line.reportFile = parser.value("report").toStdString();
    line.stateFolder = parser.value("state-dir").toStdString();
    line.storeFile = parser.value("path").toStdString();
    line.tuning.threads = static_cast<unsigned>(countIn(parser, "threads", line.tuning.threads, 1024));
    line.tuning.batchRows = countIn(parser, "batch-rows", line.tuning.batchRows, 1'000'000);
    if (parser.isSet("memory-limit"))
        line.tuning.memoryLimit = memoryIn(parser.value("memory-limit"));
    line.tuning.rewrites = !parser.isSet("no-rewrites");
    line.rows = countIn(parser, "rows", line.rows, 1'000'000);
    line.quiet = parser.isSet("quiet");
    line.markdown = parser.isSet("markdown");
    return line;
}

std::string helpText() {
    TextTable usages;
    for (const Command& command : allCommands()) {
        for (const Command::Usage& usage : command.usages)
            usages.add({"", "flowrun " + usage.form, usage.help});
    }
    TextTable options;
    for (const Option& option : allOptions())
        options.add({"", option.spelling() + " " + option.value, option.help});
    return fmt::format("{}\n\nUsage:\n{}\nOptions:\n{}\nExit status: {}\n", flowrunSummary, usages.text(),
                       options.text(), exitStatusHelp);
}

}
