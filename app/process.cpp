#include "app/process.h"

#include "connections/secrets.h"
#include "runtime/os/descriptor.h"

#include <QCoreApplication>
#include <QDir>

#include <malloc.h>

#include <csignal>

namespace rowflow {

void prepareProcess() {
    reserveStandardStreams();
    QCoreApplication::setApplicationName("rowflow");
    QCoreApplication::setApplicationVersion(ROWFLOW_VERSION);

    // Every batch frees and allocates the same large buffers. By default glibc hands them back to the
    // kernel each time, and faulting them in again costs more than parsing them.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);

    // A closed pipe or a file past its limit is then a failed write, which a run reports and rolls back.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
}

Environment environmentFor(const std::filesystem::path& flowPath) {
    const QString home = qEnvironmentVariable("XDG_STATE_HOME");
    const QDir state(home.isEmpty() ? QDir::home().filePath(".local/state") : home);
    return {.folder = flowPath.parent_path(),
            .flowFiles = {flowPath},
            .readSecret = readSecret,
            .stateFolder = state.filesystemPath() / "rowflow"};
}

}
