#include "connections/keychain_protocol.h"

#include <QCoreApplication>
#include <QDBusConnection>
#include <qt6keychain/keychain.h>

#include <termios.h>
#include <unistd.h>

#include <iostream>
#include <iterator>

namespace rowflow::keychain {
namespace {

constexpr const char* service = "rowflow";

Status unavailable(const QString& reason) {
    std::cerr << reason.toStdString() << '\n';
    return Unavailable;
}

/// A line typed unseen at a terminal, or else all of standard input without its last line end.
std::string secretFromInput() {
    std::string secret;
    if (termios usual{}; ::tcgetattr(STDIN_FILENO, &usual) == 0) {
        termios hidden = usual;
        hidden.c_lflag = (hidden.c_lflag & ~ECHO) | ECHONL;
        ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &hidden);
        std::cerr << "Secret: ";
        std::getline(std::cin, secret);
        ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
        return secret;
    }
    secret.assign(std::istreambuf_iterator<char>(std::cin), {});
    if (secret.ends_with('\n'))
        secret.pop_back();
    return secret;
}

Status perform(QKeychain::Job& job, const QString& name) {
    job.setAutoDelete(false);
    job.setInsecureFallback(false);
    job.setKey(name);
    QObject::connect(&job, &QKeychain::Job::finished, &QCoreApplication::quit);
    job.start();
    QCoreApplication::exec();
    if (job.error() == QKeychain::EntryNotFound)
        return NoEntry;
    return job.error() == QKeychain::NoError ? Done : unavailable(job.errorString());
}

Status answer(const QStringList& arguments) {
    if (arguments.size() != 3 || (arguments[1] != "get" && arguments[1] != "set"))
        return unavailable(QString("Usage: %1 get|set NAME").arg(programName));
    if (!QDBusConnection::sessionBus().isConnected())
        return unavailable("there is no D-Bus session");
    if (arguments[1] == "set") {
        QKeychain::WritePasswordJob job(service);
        job.setTextData(QString::fromStdString(secretFromInput()));
        return perform(job, arguments[2]);
    }
    QKeychain::ReadPasswordJob job(service);
    const Status status = perform(job, arguments[2]);
    std::cout << job.textData().toStdString();
    return status;
}

}
}

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    return rowflow::keychain::answer(QCoreApplication::arguments());
}
