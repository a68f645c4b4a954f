#include "tests/servers/manual/page_shell.h"

#include <QCoreApplication>

#include <unistd.h>

#include <csignal>

namespace rowflow::test {

PageShell::PageShell(const QMap<QString, QString>& variables) {
    const QString build = QCoreApplication::applicationDirPath() + "/..";
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const QString& name : environment.keys()) {
        if (name.startsWith("XDG_") || name.startsWith("ROWFLOW_") ||
            name.endsWith("_proxy", Qt::CaseInsensitive))
            environment.remove(name);
    }
    environment.insert("HOME", home.path("").c_str());
    environment.insert("PATH", build + "/bin:" + environment.value("PATH"));
    environment.insert("BUILD", build);
    environment.insert("SOURCE", ROWFLOW_SOURCE_DIR);
    for (const auto& [name, value] : variables.asKeyValueRange())
        environment.insert(name, value);
    bash_.setProcessEnvironment(environment);
    bash_.setChildProcessModifier([] { ::setsid(); });
    bash_.start("bash", {"-o", "pipefail"});
    bash_.waitForStarted();
    // The README's paths, and those of an installation, work here too.
    run("cp -r \"$SOURCE/resources/examples\" ~/flows && cd ~/flows && mkdir resources ~/.local && "
        "cp -r \"$SOURCE/resources/examples\" resources && cp \"$SOURCE\"/tests/servers/manual/data/* . && "
        "ln -s \"$BUILD\" build && ln -s \"$BUILD/bin\" ~/.local/bin");
}

PageShell::~PageShell() {
    if (const auto group = static_cast<pid_t>(bash_.processId()); group > 0)
        ::kill(-group, SIGKILL);
    bash_.waitForFinished();
}

QString PageShell::run(const QString& command) {
    // A background job goes on writing to its file, so each command has its own.
    const std::string output = fmt::format("output{}", ++commands_);
    home.write("command", command.toStdString());
    bash_.write(fmt::format(". ~/command >~/{} 2>&1 </dev/null; echo $?\n", output).c_str());
    while (!bash_.canReadLine() && bash_.waitForReadyRead(60'000)) {
    }
    const QByteArray status = bash_.readLine().trimmed();
    // With pipefail, that is the status of a writer whose reader had all that it wanted.
    if (status != "0" && status != QByteArray::number(128 + SIGPIPE))
        throw RunError("{}\n{}, and printed:\n{}", command.toStdString(),
                       status.isEmpty() ? "did not end" : "exited with " + status.toStdString(),
                       home.read(output));
    return QString::fromStdString(home.read(output));
}

void PageShell::save(const QString& name, const QString& text) {
    home.write("saved", text.toStdString());
    run("cp ~/saved " + name);
}

}
