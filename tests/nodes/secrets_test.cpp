#include "connections/secrets.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <QProcess>
#include <QStandardPaths>

#include <future>

namespace rowflow::test {
namespace {

QString refusalOf(const std::string& name) {
    try {
        readSecret(name);
        return {};
    } catch (const RunError& error) {
        return error.what();
    }
}

/// A bus that starts no services by itself.
std::string busConfiguration(const std::string& address) {
    return "<busconfig><type>session</type><listen>" + address +
           "</listen><policy context='default'><allow own='*'/><allow send_destination='*'/>"
           "<allow receive_sender='*'/></policy></busconfig>";
}

}

/// Uses a bus and a keychain of its own, and never the user's.
class SecretsTest : public QObject {
    Q_OBJECT

    FlowFolder folder_;
    const std::string address_ = "unix:path=" + folder_.path("bus");
    const QByteArray usualAddress_ = qgetenv("DBUS_SESSION_BUS_ADDRESS");
    QProcess bus_;
    QProcess keyring_;

private slots:
    void initTestCase() { qputenv("DBUS_SESSION_BUS_ADDRESS", address_.c_str()); }

    void cleanupTestCase() {
        for (QProcess* process : {&keyring_, &bus_}) {
            process->terminate();
            process->waitForFinished();
        }
        qputenv("DBUS_SESSION_BUS_ADDRESS", usualAddress_);
    }

    void withoutABusOnlyVariablesCount() {
        qputenv("ROWFLOW_SECRET_GIVEN", "from a variable");
        COMPARE_TEXT(readSecret("GIVEN"), "from a variable");
        QVERIFY(!findSecret("ABSENT"));
        QVERIFY(!storeSecret("ABSENT", "value"));
        QVERIFY(refusalOf("ABSENT").contains(
            "ROWFLOW_SECRET_ABSENT. The keychain could not be asked (there is no D-Bus"));
    }

    void aKeychainKeepsSecrets() {
        for (const char* program : {"dbus-daemon", "gnome-keyring-daemon"}) {
            if (QStandardPaths::findExecutable(program).isEmpty())
                QSKIP("needs dbus-daemon and gnome-keyring-daemon");
        }
        folder_.write("bus.conf", busConfiguration(address_));
        bus_.start("dbus-daemon",
                   {"--nofork", "--print-address", "--config-file", folder_.path("bus.conf").c_str()});
        QVERIFY(bus_.waitForReadyRead());
        QVERIFY2(!storeSecret("TOKEN", "first"), "a bus alone is no keychain");

        const QString home = QString::fromStdString(folder_.path("."));
        keyring_.setEnvironment(
            {"HOME=" + home, "XDG_RUNTIME_DIR=" + home, ("DBUS_SESSION_BUS_ADDRESS=" + address_).c_str()});
        keyring_.start("gnome-keyring-daemon", {"--foreground", "--unlock", "--components=secrets"});
        keyring_.write("password");
        keyring_.closeWriteChannel();
        QTRY_VERIFY_WITH_TIMEOUT(storeSecret("TOKEN", "first"), 20'000);

        const std::string value = " pä\"ss\nword\n";
        QVERIFY(storeSecret("TOKEN", value));
        COMPARE_TEXT(std::async(std::launch::async, readSecret, "TOKEN").get(), value);
        QVERIFY(refusalOf("ABSENT").contains("rowflow-keychain set ABSENT"));

        qputenv("ROWFLOW_SECRET_TOKEN", "the variable wins");
        COMPARE_TEXT(findSecret("TOKEN").value_or(""), "the variable wins");
    }
};

ROWFLOW_SUITE(SecretsTest)

}

#include "secrets_test.moc"
