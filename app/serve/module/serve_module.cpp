#include "app/serve/module/listener.h"
#include "app/serve/module/lookup_api.h"
#include "runtime/os/log.h"
#include "runtime/os/machine_memory.h"
#include "runtime/os/process.h"

#include <QCoreApplication>
#include <QTimer>

#include <array>
#include <optional>

/// Every change is on disk before it is answered, so a signal may simply end the process.
extern "C" [[gnu::visibility("default")]] void rowflowServe(const rowflow::ServeOptions& options,
                                                            const rowflow::Registry& registry) {
    using namespace rowflow;
    int count = 1;
    std::string program = programPath();
    std::array<char*, 2> arguments{program.data(), nullptr};
    const QCoreApplication application(count, arguments.data());

    // Bad options are refused before the state is touched. No request is taken until the loop runs.
    std::optional<LookupCatalogue> catalogue;
    const Listener listener(
        options, [&](const ApiRequest& request) { return answerRequest(request, catalogue.value()); });
    catalogue.emplace(options, registry);
    if (!options.quiet || options.port == 0)
        printLog("Listening on {}, {}. The lookups are kept in {}.\n", listener.address(),
                 options.token.empty() ? "for this machine only" : "for those who have the token",
                 options.environment.stateFolder.string());
    // Each thread would otherwise keep the memory of the largest lookup that it has handled.
    QTimer trimming;
    trimming.callOnTimeout(returnFreeMemory);
    trimming.start(std::chrono::seconds(15));
    QCoreApplication::exec();
}
