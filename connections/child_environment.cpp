#include "connections/child_environment.h"

#include "runtime/flow/references.h"

#include <QRegularExpression>

namespace rowflow {

QProcessEnvironment environmentWithoutSecrets() {
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const QString& name : environment.keys()) {
        if (name.startsWith("ROWFLOW_SECRET_"))
            environment.remove(name);
    }
    return environment;
}

QProcessEnvironment environmentWithoutSecrets(const References& references) {
    // A short secret may stand in one of these by chance, and programs need them.
    static const QRegularExpression ofSession("^(PATH|HOME|LANG|DISPLAY|WAYLAND_DISPLAY|(LC|XDG|DBUS)_.*)$");
    QProcessEnvironment environment = environmentWithoutSecrets();
    for (const QString& name : environment.keys()) {
        const std::string value = environment.value(name).toStdString();
        if (name == "PGPASSWORD" || name == "MYSQL_PWD" ||
            (references.redact(value) != value && !ofSession.match(name).hasMatch()))
            environment.remove(name);
    }
    return environment;
}

}
