#include "connections/back_end_module.h"

#include "connections/installation.h"

#include <QLibrary>

namespace rowflow {

QFunctionPointer functionOfModule(const std::string& module, const char* name) {
    QLibrary library(QString::fromStdString(installationFolder() / "lib/rowflow" / (module + ".so")));
    const QFunctionPointer function = library.resolve(name);
    if (!function)
        throw RunError("cannot load Rowflow's {} support: {}. Install the library that it names.", module,
                       library.errorString().toStdString());
    return function;
}

std::function<ConnectionPtr(const Json&, const Environment&)> createdByModule(std::string module) {
    return [module = std::move(module)](const Json& settings, const Environment& environment) {
        const auto connect = reinterpret_cast<ConnectFunction>(functionOfModule(module, "rowflowConnect"));
        ConnectionPtr connection;
        connect(settings, environment, connection);
        return connection;
    };
}

}
