#pragma once

#include "runtime/flow/settings.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// Files of one format that are to be one table.
struct FileRequest {
    /// The format's own, resolved, with `path` and `fileColumn`.
    Json settings;
    /// What `path` stands for: at least one file, in the order of their rows.
    std::vector<std::string> paths;
    /// Which table of each file, where the format `hasTables`.
    std::string table;
    /// As `Environment::sampleOnly`.
    bool sampleOnly = false;
};

/// A way in which files hold rows. The `file` connection reads every format that is registered.
struct FormatType {
    /// As the setting `format` names it, such as "csv".
    std::string type;
    std::string title;
    /// The endings that mean this format, in lower case and without the dot.
    std::vector<std::string> fileExtensions;
    /// Those of reading, without `path` and `fileColumn`. A key that two formats share means the same in
    /// both.
    Settings settings;
    /// Throws an Error. A table that derives from FileTable gets patterns and `fileColumn` from it.
    std::function<TablePtr(const FileRequest&)> open;
    /// Whether content that has no name, such as a download, starts as this format does. May be unset.
    std::function<bool(std::string_view content)> recognises;
    /// Otherwise no writer of text may use its endings.
    bool isText = false;
    /// One file may hold several tables, as a workbook does.
    bool hasTables = false;
    /// Its table is a FileTable whose files a cluster may divide among tasks.
    bool isSplittable = false;
    /// `sampleOnly` can change which columns are found, and nothing else.
    bool samplesOnlyColumns = false;
    /// Where it `hasTables`: their names in one file. May be unset.
    std::function<std::vector<std::string>(const std::string& path)> tablesIn;
};

}
