#include "connections/back_end_module.h"

#include "connections/installation.h"

#include <QLibrary>

namespace rowflow {

std::function<ConnectionPtr(const Json&, const Environment&)> createdByModule(std::string module) {
    return [module = std::move(module)](const Json& settings, const Environment& environment) {
        QLibrary library(QString::fromStdString(installationFolder() / "lib/rowflow" / (module + ".so")));
        const auto connect = reinterpret_cast<ConnectFunction>(library.resolve("rowflowConnect"));
        if (!connect)
            throw RunError("cannot load Rowflow's {} support: {}. Install the library that it names.", module,
                           library.errorString().toStdString());
        ConnectionPtr connection;
        connect(settings, environment, connection);
        return connection;
    };
}

}
