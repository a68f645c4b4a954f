#pragma once

#include "runtime/os/descriptor.h"
#include "runtime/os/file_stamp.h"
#include "runtime/os/new_folders.h"

#include <map>

namespace rowflow {

/// The next contents of any number of files within a folder. They wait in a hidden folder there, closed. That
/// is also the lock that keeps other processes out, and one that a kill has left behind is taken over. All
/// methods throw RunError.
class StagedFolder {
public:
    explicit StagedFolder(const std::filesystem::path& folder);
    ~StagedFolder();

    /// An empty file that is to take the place of `path`, or of what was staged for it before.
    Descriptor create(const std::filesystem::path& path);
    /// Where the latest content of the path is: here, or else at the path itself.
    std::filesystem::path currentOf(const std::filesystem::path& path) const;

    void prepare();
    void commit();

private:
    struct Entry {
        /// With the file's own endings, by which a reader knows its format.
        std::string name;
        FileStamp replaced;
    };

    std::filesystem::path pathOf(const Entry& entry) const { return hidden_ / entry.name; }
    void save() const;

    NewFolders newFolders_;
    std::filesystem::path hidden_;
    Descriptor lock_;
    std::map<std::filesystem::path, Entry> files_;
    size_t created_ = 0;
};

}
