#pragma once

#include "connections/storage/storage.h"
#include "runtime/os/staged_folder.h"

namespace rowflow {

/// Any number of local files within a folder, which take their places when the run commits.
class OutputFolder : public Change {
public:
    /// The run's own for that folder.
    static std::shared_ptr<OutputFolder> of(RunContext& run, const std::filesystem::path& folder);

    explicit OutputFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

    /// It is whole once it is prepared, and needs no commit of its own.
    std::unique_ptr<WritableFile> create(const std::string& path);
    /// As in StagedFolder.
    std::string currentOf(const std::string& path) { return staged().currentOf(path); }

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return staged_ ? "the files in " + folder_.string() : ""; }
    void prepare() override;
    void commit() override;

private:
    StagedFolder& staged() { return staged_ ? *staged_ : staged_.emplace(folder_); }

    std::filesystem::path folder_;
    std::optional<StagedFolder> staged_;
};

}
