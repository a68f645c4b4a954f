#include "app/process.h"

#include "connections/secrets.h"
#include "runtime/os/descriptor.h"
#include "runtime/os/machine_memory.h"

#include <QCoreApplication>
#include <QDir>

#include <csignal>

#ifdef __SANITIZE_ADDRESS__
/// Freed memory that the sanitizer holds back counts in the process's size, which some tests measure.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
    return "quarantine_size_mb=64";
}

/// QThread::wait returns before OpenSSL has freed what it keeps for that thread, and Qt never closes D-Bus.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
    return "leak:libcrypto.so\nleak:libdbus-1.so";
}

extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
    return "print_suppressions=0";
}
#endif

namespace rowflow {

void prepareProcess() {
    reserveStandardStreams();
    QCoreApplication::setApplicationName("rowflow");
    QCoreApplication::setApplicationVersion(ROWFLOW_VERSION);
    keepLargeBuffers();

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
