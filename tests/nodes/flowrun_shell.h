#pragma once

#include "tests/support/flow_folder.h"

#include <QProcess>
#include <QTest>

namespace rowflow::test {

struct Finished {
    int status;
    QString out;
    QString err;
};

inline QString flowrunPath() {
    return QCoreApplication::applicationDirPath() + "/../bin/flowrun";
}

/// Starts a shell command in the folder, in which `flowrun` is the program under test.
inline void start(QProcess& process, const FlowFolder& folder, const QString& command) {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("PATH", QFileInfo(flowrunPath()).absolutePath() + ':' + environment.value("PATH"));
    environment.insert("XDG_STATE_HOME", folder.path("xdg").c_str());
    environment.insert("SOURCE", ROWFLOW_SOURCE_DIR);
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(folder.path("").c_str());
    process.start("bash", {"-c", command});
}

inline Finished finish(QProcess& process) {
    process.waitForFinished();
    return {process.exitCode(), process.readAllStandardOutput(), process.readAllStandardError()};
}

inline Finished shell(const FlowFolder& folder, const QString& command) {
    QProcess process;
    start(process, folder, command);
    return finish(process);
}

/// Writes a flow from a list in which ' stands for ".
inline void writeFlow(const FlowFolder& folder, const std::string& name, std::string nodes) {
    std::ranges::replace(nodes, '\'', '"');
    FlowDocument flow = chainOf('[' + nodes + ']');
    flow.parameters = Json::object({{"in", "in.csv"}, {"out", "out.csv"}});
    folder.write(name, formatFlow(flow));
}

inline const std::string doubling =
    "{'id': 'r', 'type': 'readCsv', 'path': '${param:in}'},"
    "{'id': 'c', 'type': 'compute', 'fields': [{'name': 'm', 'expression': 'n * 2'}]},"
    "{'id': 'w', 'type': 'writeCsv', 'path': '${param:out}'}";

#define VERIFY_HOLDS(text, words) QVERIFY2((text).contains(words), qPrintable(text))

}
