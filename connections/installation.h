#pragma once

#include <filesystem>

namespace rowflow {

/// The folder that holds this program's bin, lib and share. A build folder is laid out like an installation.
inline std::filesystem::path installationFolder() {
    std::error_code withoutProc;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", withoutProc);
    // Never a relative path, which would load code from the working directory.
    return withoutProc ? "/usr" : program.parent_path().parent_path();
}

}
