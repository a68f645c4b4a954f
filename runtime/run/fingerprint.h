#pragma once

#include "runtime/values/json.h"

#include <array>
#include <optional>

namespace rowflow {

/// A 128-bit digest of all that shapes a result. It is never stored.
using Fingerprint = std::array<uint64_t, 2>;

/// The first part says what kind of result it is.
Fingerprint fingerprintOf(std::vector<Json> parts);

/// Changes with the name or the stamp of any of the files. Absent if one is a pipe or the like.
std::optional<Fingerprint> fingerprintOfFiles(const std::vector<std::string>& paths);

/// As a part of another.
inline Json asJson(const Fingerprint& fingerprint) {
    return Json::array({fingerprint[0], fingerprint[1]});
}

}
