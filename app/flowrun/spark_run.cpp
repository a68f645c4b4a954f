#include "app/flowrun/spark_run.h"

#include "connections/storage/output_file.h"
#include "runtime/os/descriptor.h"
#include "runtime/os/process.h"
#include "runtime/text/utf8.h"
#include "spark/task.h"

#include <QStringList>

namespace rowflow {
namespace {

std::vector<std::string> valuesOf(const CommandLine& line, const std::string& option) {
    return line.has(option) ? line.options.at(option) : std::vector<std::string>();
}

std::vector<std::string> taskCommandFor(const CommandLine& line) {
    std::vector<std::string> command{programPath(), "spark-task"};
    if (line.has("no-plugins"))
        command.emplace_back("--no-plugins");
    std::vector<std::string> folders = valuesOf(line, "plugin-path");
    for (const QString& folder : qEnvironmentVariable("ROWFLOW_PLUGIN_PATH").split(':'))
        folders.push_back(folder.toStdString());
    for (const std::string& folder : folders) {
        if (!folder.empty())
            command.insert(command.end(), {"--plugin-path", std::filesystem::absolute(folder)});
    }
    return command;
}

spark::SparkCluster::Options clusterOptionsOf(const CommandLine& line) {
    if (line.valueOf("spark").empty())
        throw UsageError("--spark takes a master, such as spark://HOST:7077 or 'local[*]'.");
    Json properties = Json::object();
    for (const std::string& property : valuesOf(line, "spark-conf")) {
        const size_t sign = property.find('=');
        if (sign == 0 || sign == std::string::npos)
            throw UsageError("--spark-conf takes NAME=VALUE, not {}.", inQuotes(property));
        properties.set(property.substr(0, sign), property.substr(sign + 1));
    }
    return {line.valueOf("spark"),
            "flowrun " + std::filesystem::path(line.arguments.front()).filename().string(), properties,
            taskCommandFor(line)};
}

spark::JobOptions jobOptionsOf(const CommandLine& line) {
    const size_t tasks = QString::fromStdString(line.valueOf("spark-tasks")).toULongLong();
    if (line.has("spark-tasks") && (tasks < 1 || tasks > spark::Job::mostTasks))
        throw UsageError("--spark-tasks takes a whole number from 1 to {}.", spark::Job::mostTasks);
    spark::JobOptions options{line.tuning, tasks, line.valueOf("spark-dir")};
    // The defaults are for a process that has the machine to itself.
    if (!line.has("threads"))
        options.tuning.threads = 1;
    if (!line.has("memory-limit"))
        options.tuning.memoryLimit = 0;
    return options;
}

int runSparkTask(const CommandLine& line, const Registry& registry) {
    line.expectArguments(0, 0, "spark-task");
    // Spark stops a task by killing the Python that started it.
    endWithParent();
    OutputFile blocks("-");
    spark::runTask(registry, pathOfDescriptor(0), [&](std::string_view bytes) { blocks.write(bytes); });
    return Success;
}

}

SparkRun::SparkRun(const CommandLine& line, const Registry& registry)
    : cluster(clusterOptionsOf(line)), job(registry, cluster, jobOptionsOf(line)) {}

std::unique_ptr<SparkRun> SparkRun::askedFor(const CommandLine& line, const Registry& registry) {
    if (line.has("spark"))
        return std::make_unique<SparkRun>(line, registry);
    for (const Option& option : sparkTaskCommand().options) {
        if (line.has(option.names.back()))
            throw UsageError("--{} goes with --spark MASTER.", option.names.back());
    }
    return nullptr;
}

Command sparkTaskCommand() {
    return {.name = "spark-task",
            .run = runSparkTask,
            .options = {
                {{"spark"}, "Run the flow on Apache Spark, such as at spark://HOST:7077.", "MASTER"},
                {{"spark-dir"}, "For --spark: a folder that all machines share.", "DIR"},
                {{"spark-tasks"}, "For --spark: tasks in each stage. Default: one for each core.", "N"},
                {{"spark-conf"}, "For --spark: set a property of Spark. May be repeated.", "NAME=VALUE"}}};
}

}
