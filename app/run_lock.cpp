#include "app/run_lock.h"

#include <QCryptographicHash>

#include <fcntl.h>

namespace rowflow {
namespace {

std::string digestOf(const std::string& text) {
    return QCryptographicHash::hash(QByteArrayView(text), QCryptographicHash::Sha256)
        .toHex()
        .left(24)
        .toStdString();
}

}

RunIdentity::RunIdentity(const Environment& environment) {
    std::error_code ignored;
    const auto realPath = [&](const std::filesystem::path& path) {
        return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored).string();
    };
    flow = digestOf(realPath(environment.flowFiles.at(0)));
    connections = digestOf(environment.flowFiles.size() > 1 ? realPath(environment.flowFiles[1]) : "");
    Json values = Json::array();
    for (const auto& [name, value] : environment.parameters)
        values.items().push_back(Json::array({name, value}));
    parameters = digestOf(flow + values.compact());
}

// Each lock is one byte of an empty file, so that none leaves anything behind.
StateLock::StateLock(const std::filesystem::path& stateFolder, const std::string& name)
    : offset_(std::stoll(digestOf(name).substr(0, 15), nullptr, 16)) {
    std::error_code ignored;
    std::filesystem::create_directories(stateFolder, ignored);
    const std::filesystem::path path = stateFolder / "locks";
    file_ = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file_)
        problem_ = fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(errno));
}

StateLock StateLock::forRun(const Environment& environment) {
    const RunIdentity run(environment);
    return {environment.stateFolder, run.flow + run.connections + run.parameters};
}

bool StateLock::lock(int command) {
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_start = offset_;
    range.l_len = 1;
    while (file_ && ::fcntl(file_.number(), command, &range) != 0) {
        if (errno == EAGAIN || errno == EACCES)
            return false;
        if (errno != EINTR) {
            problem_ = "cannot lock a file in the state folder: " + std::generic_category().message(errno);
            break;
        }
    }
    return true;
}

bool StateLock::tryToTake() {
    return lock(F_OFD_SETLK);
}

void StateLock::take() {
    lock(F_OFD_SETLKW);
}

}
