#pragma once

#include "connections/storage/input_file.h"
#include "runtime/columns/batch.h"
#include "runtime/columns/schema.h"

namespace rowflow {

/// Keeps cells out of a CSV file that would be read by that file's decimal mark or order of dates, and so as
/// other values.
class AppendedSpelling {
public:
    /// `places` has the column of the rows for each of the file's, if any. `settings` are those of a reader.
    AppendedSpelling(const InputFile& old, const std::string& path, const Json& settings,
                     const Schema& columns, const std::vector<std::optional<size_t>>& places);

    /// Throws RunError.
    void check(const Batch& rows) const;

private:
    struct Clash {
        size_t column;
        std::string name;
        /// What a cell must not contain.
        char sign;
    };

    std::string file_;
    std::vector<Clash> clashes_;
};

}
