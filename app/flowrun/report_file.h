#pragma once

#include "app/flowrun/command_line.h"

namespace rowflow {

/// The file of `--report`. It never takes the place of one that the flow uses.
class ReportFile {
public:
    /// Throws an Error if it could not be written.
    explicit ReportFile(const CommandLine& line);

    /// Throws UsageError if the flow reads or writes that file.
    void checkAgainst(const Plan& plan);
    /// Gives false, after saying why, if it fails. Any thread may call it.
    bool write(const Plan& plan, const RunReport& report) const;

private:
    const CommandLine& line_;
    std::string path_;
    /// It has something other than a report, and the flow's files are not all known.
    std::atomic<bool> mayBeData_ = false;
};

}
