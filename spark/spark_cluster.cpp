#include "spark/spark_cluster.h"

#include "connections/installation.h"
#include "spark/json_lists.h"

#include <QFileInfo>
#include <QStandardPaths>

#include <utility>

namespace rowflow::spark {

SparkCluster::~SparkCluster() {
    stop();
}

size_t SparkCluster::start(const std::string& folder, const std::shared_ptr<const References>& references,
                           const RunContext& run) {
    const QString python =
        qEnvironmentVariable("PYSPARK_DRIVER_PYTHON", qEnvironmentVariable("PYSPARK_PYTHON", "python3"));
    const QString found =
        QStandardPaths::findExecutable(python.contains('/') ? QFileInfo(python).absoluteFilePath() : python);
    if (found.isEmpty())
        throw RunError(
            "--spark needs Python with PySpark, and there is no program {}. Install PySpark, and set "
            "PYSPARK_PYTHON to its Python.",
            python.toStdString());
    launch_ = {.command = {found.toStdString(), installationFolder() / "share/rowflow/spark/driver.py"},
               .folder = std::filesystem::current_path(),
               .greeting = Json::object({{"master", options_.master},
                                         {"name", options_.name},
                                         {"properties", options_.properties},
                                         {"command", listJson(options_.taskCommand)}})
                               .compact(),
               // Spark has its own time limits.
               .patience = std::chrono::years(1),
               .references = references};
    driver_ = std::make_unique<ChildProgram>(launch_);
    return std::max<int64_t>(ask(Json::object({{"folder", folder}}), run)["cores"].toInt(), 1);
}

std::vector<Json> SparkCluster::run(const StageRequest& request, const RunContext& run) {
    return ask(Json::object({{"stage", request.stage},
                             {"tasks", request.tasks},
                             {"mostTasks", request.mostTasks},
                             {"senders", listJson(request.senders)},
                             {"exchanges", listJson(request.exchanges)},
                             {"shuffles", request.shuffles},
                             {"ticket", request.ticket}}),
               run)["results"]
        .items();
}

Json SparkCluster::ask(const Json& request, const RunContext& run) {
    isIdle_ = false;
    Json answer;
    try {
        answer = Json::parse(driver_->ask(request.compact(), run));
    } catch (const RunError& error) {
        throw RunError("Spark could not be used: {}", error.what());
    }
    if (answer.has("error"))
        throw RunError("{}", answer["error"].text());
    isIdle_ = true;
    return answer;
}

void SparkCluster::stop() {
    launch_.patience = std::chrono::seconds(20);
    try {
        if (std::exchange(isIdle_, false))
            driver_->finish("null", nullptr);
    } catch (const RunError&) {
        // The run's outcome is settled, and Spark clears up after a driver that is gone.
    }
    driver_.reset();
}

}
