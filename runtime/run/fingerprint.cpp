#include "runtime/run/fingerprint.h"

#include "runtime/os/change_time.h"
#include "runtime/os/file_stamp.h"

#include <xxhash.h>

namespace rowflow {
namespace {

Fingerprint digestOf(const std::string& bytes) {
    const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
    return {digest.high64, digest.low64};
}

}

Fingerprint fingerprintOf(std::vector<Json> parts) {
    return digestOf(Json::array(std::move(parts)).compact());
}

std::optional<Fingerprint> fingerprintOfFiles(const std::vector<std::string>& paths) {
    Fingerprint all{};
    for (const std::string& path : paths) {
        const FileStamp stamp = FileStamp::of(path);
        // Pipes, devices and the files of /proc have no size.
        if (path == "-" || stamp.size == 0)
            return std::nullopt;
        all = digestOf(fmt::format("{} {} {} {} {} {} {}", all[0], all[1], stamp.inode, stamp.size,
                                   stamp.modifiedNanos, changeTimeOf(path), path));
    }
    return all;
}

}
