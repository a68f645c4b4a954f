#include "connections/storage/first_rows_wait.h"

#include "runtime/run/cancellation.h"

#include <chrono>

namespace rowflow {

bool awaitFirstRows(const Environment& environment, const std::string& name,
                    const std::function<bool()>& look) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    const auto tell = [&](bool isWaiting) {
        if (environment.onStream)
            environment.onStream(name, isWaiting);
    };
    tell(false);
    while (!look()) {
        throwIfCancelled();
        if (!environment.onStream && std::chrono::steady_clock::now() > end)
            return false;
        tell(true);
    }
    tell(false);
    return true;
}

}
