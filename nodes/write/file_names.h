#pragma once

#include "nodes/write/text_template.h"

#include <mutex>
#include <unordered_map>

namespace rowflow {

/// The rows of a batch that go into one file.
struct RowsOfFile {
    std::string path;
    RowList rows;
};

/// A writer's `path` that makes a file for each value.
class FileNames {
public:
    /// Throws SettingError.
    explicit FileNames(const BindContext& node);

    /// The one that all files are within.
    const std::filesystem::path& folder() const { return folder_; }

    /// Remembers which values have named each file. Any thread may use it.
    class Divider {
    public:
        Divider(std::shared_ptr<const FileNames> names, const RunContext& run);

        /// In the order of their first rows. Throws RunError if other values have named one of the files, or
        /// if the flow needs it.
        std::vector<RowsOfFile> divide(const Batch& rows, RowErrors& errors);

    private:
        void admit(const std::string& path, std::string values);

        std::shared_ptr<const FileNames> names_;
        std::vector<std::string> needed_;
        std::mutex mutex_;
        std::unordered_map<std::string, std::string> valuesByPath_;
    };

private:
    std::string pathOf(std::span<const ColumnPtr> values, size_t row) const;

    TextTemplate template_;
    std::filesystem::path folder_;
};

}
