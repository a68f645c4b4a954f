#include "tests/spark/plain_cluster.h"

#include "spark/task.h"

#include <QCoreApplication>
#include <QDir>
#include <QProcess>
#include <QTemporaryFile>

#include <algorithm>
#include <future>
#include <random>

namespace rowflow::test {
namespace {

std::string outputOfTaskProcess(const QString& input) {
    QProcess process;
    process.setStandardInputFile(input);
    process.start(QCoreApplication::applicationDirPath() + "/../bin/flowrun", {"spark-task", "--no-plugins"});
    if (!process.waitForFinished(-1) || process.exitCode() != 0)
        throw std::runtime_error(process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

}

size_t PlainCluster::start(const std::string& folder, const std::shared_ptr<const References>&,
                           const RunContext&) {
    started = true;
    folder_ = folder;
    return cores_;
}

std::vector<Json> PlainCluster::run(const spark::StageRequest& request, const RunContext&) {
    if (beforeStage)
        beforeStage();
    requests.push_back(request);
    for (const size_t sender : request.senders) {
        for (size_t task = 0; losesBlocks && task < inputs_[sender].size(); ++task)
            written_[sender][task] = runOne(inputs_[sender][task]);
    }
    std::vector<std::string>& inputs = inputs_[request.stage];
    bytesByTask.clear();
    for (size_t task = 0; task < request.tasks; ++task) {
        seen += inputs.emplace_back(inputOf(request, task));
        bytesByTask.push_back(inputs.back().size() - request.ticket.size());
    }
    std::vector<std::future<Written>> tasks;
    tasks.reserve(inputs.size());
    for (const std::string& input : inputs)
        tasks.push_back(std::async(runsAtOnce ? std::launch::async : std::launch::deferred,
                                   [this, &input] { return runOne(input); }));
    std::vector<Json> results;
    written_[request.stage].resize(request.tasks);
    for (size_t task = request.tasks; task-- > 0;) {
        written_[request.stage][task] = tasks[task].get();
        seen += results.emplace_back(written_[request.stage][task].result).compact();
    }
    for (const QFileInfo& entry : QDir(folder_.c_str()).entryInfoList(QDir::Files)) {
        if (QFile file(entry.filePath()); file.open(QIODevice::ReadOnly))
            seen += file.readAll().toStdString();
    }
    return results;
}

std::string PlainCluster::inputOf(const spark::StageRequest& request, size_t task) {
    std::vector<std::string> blocks;
    for (const size_t sender : request.senders) {
        for (const Written& written : written_[sender]) {
            for (const auto& [header, bytes] : written.blocks) {
                if (header.part == task && std::ranges::count(request.exchanges, header.exchange) > 0)
                    blocks.push_back(bytes);
            }
        }
    }
    std::shuffle(blocks.begin(), blocks.end(), std::mt19937(task));
    return fmt::format("{}\n{}\n{}", request.ticket, task, fmt::join(blocks, ""));
}

PlainCluster::Written PlainCluster::runOne(const std::string& input) const {
    QTemporaryFile file;
    if (!file.open() || file.write(input.data(), std::ssize(input)) != std::ssize(input) || !file.flush())
        throw std::runtime_error("cannot write a task's input");
    std::string output;
    if (runsAtOnce)
        output = outputOfTaskProcess(file.fileName());
    else
        spark::runTask(registry_, file.fileName().toStdString(),
                       [&](std::string_view bytes) { output += bytes; });
    Written written;
    for (size_t at = 0; at < output.size();) {
        spark::BlockHeader header{};
        std::memcpy(&header, &output[at], sizeof header);
        if (header.part == spark::BlockHeader::result)
            written.result = Json::parse(output.substr(at + sizeof header, header.size));
        else
            written.blocks.emplace_back(header, output.substr(at, sizeof header + header.size));
        at += sizeof header + header.size;
    }
    return written;
}

FlowFolder::Outcome PlainCluster::runFlow(const FlowFolder& folder, const FlowDocument& flow, Tuning tuning,
                                          size_t tasks) {
    spark::Job job(registry_, *this, {tuning, tasks, folder.path("")});
    return folder.execute(job.start(flow, folder.environment()), {tuning});
}

}
