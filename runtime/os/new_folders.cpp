#include "runtime/os/new_folders.h"

#include "runtime/diagnostics/errors.h"

#include <unistd.h>

namespace rowflow {

NewFolders::~NewFolders() {
    for (auto folder = made_.rbegin(); folder != made_.rend(); ++folder)
        ::rmdir(folder->c_str());
}

void NewFolders::make(const std::filesystem::path& folder) {
    std::error_code problem;
    if (folder.empty() || std::filesystem::is_directory(folder, problem))
        return;
    if (folder.has_relative_path())
        make(folder.parent_path());
    if (std::filesystem::create_directory(folder, problem))
        made_.push_back(folder);
    else if (problem)
        throw RunError("cannot create the folder {}: {}. Check the path and its permissions.",
                       folder.string(), problem.message());
}

std::filesystem::path NewFolders::firstToCreate(std::filesystem::path path) {
    for (std::error_code absent;
         path.has_parent_path() && !std::filesystem::exists(path.parent_path(), absent) && !absent;)
        path = path.parent_path();
    return path;
}

}
