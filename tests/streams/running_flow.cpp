#include "tests/streams/running_flow.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QThread>

#include <unistd.h>

namespace rowflow::test {
namespace {

constexpr int mostWaitMs = 30'000;

}

RunningFlow::RunningFlow(const FlowFolder& folder, const FlowDocument& flow, const QStringList& before,
                         const QStringList& after) {
    static int flows = 0;
    const std::string name = fmt::format("{}.flow.json", ++flows);
    folder.write(name, formatFlow(flow));
    // The child would keep the mock cluster's sockets open, so that its clients saw no outage.
    process_.setChildProcessModifier([] { ::close_range(3, ~0U, CLOSE_RANGE_CLOEXEC); });
    process_.start(QCoreApplication::applicationDirPath() + "/../bin/flowrun",
                   before + QStringList{folder.path(name).c_str()} + after);
    process_.waitForStarted();
}

void RunningFlow::write(std::string_view text) {
    process_.write(text.data(), std::ssize(text));
    while (process_.bytesToWrite() > 0 && process_.waitForBytesWritten(mostWaitMs)) {
    }
}

std::string RunningFlow::lines(int count) {
    std::string text;
    while (count > 0 && (process_.canReadLine() || process_.waitForReadyRead(mostWaitMs))) {
        for (; count > 0 && process_.canReadLine(); --count)
            text += process_.readLine().toStdString();
    }
    return count > 0 ? text + errors() : text;
}

int RunningFlow::wait() {
    process_.waitForFinished(mostWaitMs);
    return process_.state() == QProcess::NotRunning && process_.exitStatus() == QProcess::NormalExit
               ? process_.exitCode()
               : -1;
}

int RunningFlow::endInput() {
    process_.closeWriteChannel();
    return wait();
}

int RunningFlow::terminate() {
    process_.terminate();
    return wait();
}

void RunningFlow::kill() {
    process_.kill();
    process_.waitForFinished();
}

bool eventually(const std::function<bool()>& condition) {
    for (const QDeadlineTimer deadline(mostWaitMs); !deadline.hasExpired(); QThread::msleep(25)) {
        if (condition())
            return true;
    }
    return false;
}

std::string rowsOf(const FlowFolder& folder, const std::string& query) {
    try {
        return folder.sql("ref.db", query);
    } catch (const Error&) {
        return {};
    }
}

}
