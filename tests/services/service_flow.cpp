#include "tests/services/service_flow.h"

#include <QProcess>

namespace rowflow::test {
namespace {

std::string andThen(const std::string& members) {
    return members.empty() ? "" : ',' + members;
}

}

std::string json(const std::string& text) {
    return QByteArray::fromStdString(text)
        .replace('\'', '"')
        .replace('`', "\\\"")
        .replace('~', '\'')
        .toStdString();
}

ServiceFlow::ServiceFlow(const std::string& members) : connection_(Json::parse(json('{' + members + '}'))) {}

ServiceFlow::ServiceFlow(const WebServer& server, const std::string& members)
    : ServiceFlow("'type': 'http', 'baseUrl': '" + server.url() + "'" + andThen(members)) {}

FlowDocument ServiceFlow::flowOf(const std::string& nodes) const {
    FlowDocument flow = chainOf(json('[' + nodes + ']'));
    flow.connections.set("api", connection_);
    return flow;
}

std::string ServiceFlow::result(const std::string& nodes, const RunOptions& options) const {
    const Outcome outcome = run(flowOf(nodes), options);
    return outcome.succeeded() ? read("out") : outcome.message;
}

std::string ServiceFlow::csv(const std::string& nodes, const RunOptions& options) const {
    return result(nodes + ", {'type': 'writeCsv', 'path': 'out'}", options);
}

std::string ServiceFlow::jsonLines(const std::string& nodes) const {
    return result(nodes + ", {'type': 'writeJson', 'path': 'out', 'lines': true}", {});
}

std::string ServiceFlow::lookUp(const std::string& input, const std::string& members,
                                const RunOptions& options) const {
    write("in.csv", input);
    return csv("{'type': 'readCsv', 'path': 'in.csv', 'separator': ','}, {'type': 'lookup', "
               "'lookupConnectionId': 'api', " +
                   members + '}',
               options);
}

std::string ServiceFlow::lookUpKeys(const std::string& keys, const std::string& members) const {
    return lookUp("k\n" + keys,
                  "'path': '/{{key}}', 'keys': [{'expression': 'k'}], 'fields': ['v']" + andThen(members));
}

size_t ServiceFlow::preview(const std::string& nodes) const {
    Environment editing = environment();
    editing.sampleOnly = true;
    editing.resultCache = resultCache_;
    const Plan plan = bindFlow(flowOf(nodes), builtinRegistry(), editing);
    const PortName port{"n0", "out"};
    RunReport report = Run(plan, {.taps = {port}, .dryRun = true}).execute();
    size_t rows = 0;
    for (const Batch& batch : report.tapped[port])
        rows += batch.rows;
    return rows;
}

std::string ServiceFlow::shell(const std::string& command) const {
    QProcessEnvironment environment;
    environment.insert("PATH",
                       QCoreApplication::applicationDirPath() + "/../bin:" + qEnvironmentVariable("PATH"));
    environment.insert("XDG_STATE_HOME", path("state").c_str());
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setWorkingDirectory(path("").c_str());
    process.start("bash", {"-c", (command + "; echo status $?").c_str()});
    process.waitForFinished();
    return process.readAll().toStdString();
}

WebServer::Handler serving(const std::map<std::string, WebReply>& replies) {
    return [replies](const WebRequest& request) {
        WebReply reply = replies.contains(request.target) ? replies.at(request.target) : WebReply{404};
        reply.body = json(reply.body);
        return reply;
    };
}

std::string numberLines(int count) {
    std::string lines;
    for (int number = 1; number <= count; ++number)
        lines += std::to_string(number) + '\n';
    return lines;
}

}
