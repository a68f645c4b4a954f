#include "connections/secrets.h"

#include "connections/child_environment.h"
#include "connections/keychain_protocol.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/os/process.h"

#include <QFileInfo>
#include <QProcess>
#include <QStandardPaths>

namespace rowflow {
namespace {

struct Answer {
    keychain::Status status;
    /// The secret, or why the keychain is unavailable.
    std::string text;
};

/// The keychain is in a program of its own, since its libraries are slow to load and need an event loop.
Answer askKeychain(const QString& command, const std::string& name, const std::string& input = {}) {
    constexpr int patienceMs = 60'000;
    const QString folder = QFileInfo(programPath()).canonicalPath();
    const QString program =
        QStandardPaths::findExecutable(keychain::programName, {folder, folder + "/../bin"});
    if (program.isEmpty())
        return {keychain::Unavailable,
                fmt::format("{} is not in {}", keychain::programName, folder.toStdString())};

    QProcess process;
    process.setProcessEnvironment(environmentWithoutSecrets());
    process.start(program, {command, QString::fromStdString(name)});
    process.write(QByteArray::fromStdString(input));
    process.closeWriteChannel();
    if (!process.waitForFinished(patienceMs) || process.exitStatus() != QProcess::NormalExit) {
        const std::string reason = process.errorString().toStdString();
        process.kill();
        process.waitForFinished();
        return {keychain::Unavailable, reason};
    }
    if (process.exitCode() == keychain::Done)
        return {keychain::Done, process.readAllStandardOutput().toStdString()};
    return {process.exitCode() == keychain::NoEntry ? keychain::NoEntry : keychain::Unavailable,
            process.readAllStandardError().trimmed().split('\n').last().toStdString()};
}

std::string variableFor(const std::string& name) {
    return "ROWFLOW_SECRET_" + name;
}

Answer lookUp(const std::string& name) {
    if (const char* value = std::getenv(variableFor(name).c_str()))
        return {keychain::Done, value};
    return askKeychain("get", name);
}

}

std::optional<std::string> findSecret(const std::string& name) {
    const Answer answer = lookUp(name);
    return answer.status == keychain::Done ? std::optional(answer.text) : std::nullopt;
}

std::string readSecret(const std::string& name) {
    const Answer answer = lookUp(name);
    if (answer.status == keychain::Done)
        return answer.text;
    const std::string advice =
        answer.status == keychain::NoEntry
            ? fmt::format(", or store it in the keychain with: {} set {}", keychain::programName, name)
            : fmt::format(". The keychain could not be asked ({}).", answer.text);
    throw RunError("the secret {} is not set. Put it in the variable {}{}", name, variableFor(name), advice);
}

bool storeSecret(const std::string& name, const std::string& value) {
    // The program drops one line end, so that a secret can be typed or echoed to it.
    return askKeychain("set", name, value + '\n').status == keychain::Done;
}

}
