#pragma once

#include "runtime/os/process.h"

namespace rowflow {

/// The folder that holds this program's bin, lib and share. A build folder is laid out like an installation.
inline std::filesystem::path installationFolder() {
    const std::filesystem::path program = programPath();
    // Never a relative path, which would load code from the working directory.
    return program.empty() ? "/usr" : program.parent_path().parent_path();
}

}
