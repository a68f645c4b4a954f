#include "tests/nodes/file_flows.h"

#include <QProcess>

#include <algorithm>

namespace rowflow::test {

FlowFolder::Outcome runNodes(const FlowFolder& folder, std::string nodes, const RunOptions& options) {
    std::ranges::replace(nodes, '\'', '"');
    return folder.run(chainOf('[' + nodes + ']'), options);
}

std::string rowsFrom(const FlowFolder& folder, const std::string& nodes) {
    const auto rowsWith = [&](const Tuning& tuning) {
        const auto outcome = runNodes(folder, nodes + ", {'type': 'writeCsv', 'path': 'rows.out'}", {tuning});
        return outcome.succeeded() ? folder.read("rows.out") : outcome.message;
    };
    std::string rows = rowsWith({2});
    if (const std::string plain = rowsWith({3, 2, false}); plain != rows)
        throw std::runtime_error(fmt::format("the fast paths give\n{}\nand the plain ones\n{}", rows, plain));
    return rows;
}

std::string printedBy(const FlowFolder& folder, const std::string& command) {
    QProcess process;
    process.setWorkingDirectory(folder.path("").c_str());
    process.start("bash", {"-e", "-o", "pipefail", "-c", command.c_str()});
    if (!process.waitForFinished() || process.exitCode() != 0)
        throw std::runtime_error(command + " failed: " + process.readAllStandardError().toStdString());
    return process.readAllStandardOutput().toStdString();
}

}
