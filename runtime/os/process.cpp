#include "runtime/os/process.h"

#include "runtime/diagnostics/errors.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

namespace rowflow {
namespace {

std::vector<char*> pointersTo(const std::vector<std::string>& texts) {
    std::vector<char*> pointers;
    pointers.reserve(texts.size() + 1);
    for (const std::string& text : texts)
        pointers.push_back(const_cast<char*>(text.c_str()));
    pointers.push_back(nullptr);
    return pointers;
}

}

std::filesystem::path programPath() {
    std::error_code withoutProc;
    return std::filesystem::read_symlink("/proc/self/exe", withoutProc);
}

void endWithParent() {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void lowerThreadPriority() {
    constexpr int niceness = 10;
    ::setpriority(PRIO_PROCESS, ::gettid(), ::getpriority(PRIO_PROCESS, ::getpid()) + niceness);
}

pid_t spawnInGroup(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                   const std::filesystem::path& folder, pid_t group, const std::array<int, 3>& standard) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < 3; ++number)
        posix_spawn_file_actions_adddup2(&actions, standard[number], number);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setpgroup(&attributes, group);
    sigset_t set;
    sigemptyset(&set);
    posix_spawnattr_setsigmask(&attributes, &set);
    sigfillset(&set);
    posix_spawnattr_setsigdefault(&attributes, &set);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t process = 0;
    const int failure = posix_spawnp(&process, command.front().c_str(), &actions, &attributes,
                                     pointersTo(command).data(), pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0)
        throw RunError("cannot start {} in {}: {}.", command.front(), folder.string(),
                       std::generic_category().message(failure));
    return process;
}

}
