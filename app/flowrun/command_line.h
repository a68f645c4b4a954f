#pragma once

#include "runtime/run/run.h"

namespace rowflow {

enum ExitStatus : uint8_t {
    Success = 0,
    RunFailed = 1,
    BadUsage = 2,
    PartlyCommitted = 3,
    Interrupted = 130
};

class UsageError : public Error {
public:
    using Error::Error;
};

struct CommandLine {
    /// "run" where the first word is a flow file.
    std::string command;
    std::vector<std::string> arguments;

    std::map<std::string, std::string> parameters;
    std::string connectionsFile;
    std::string reportFile;
    std::string stateFolder;
    std::string storeFile;
    Tuning tuning = RunOptions::defaultTuning();
    size_t rows = 20;
    bool quiet = false;
    bool markdown = false;

    /// Throws UsageError unless there are from `least` to `most` arguments. `form` is the right usage.
    void expectArguments(size_t least, size_t most, std::string_view form) const;

    /// For the flow file that is the first argument. Throws FlowError.
    Environment environment() const;
};

/// Throws UsageError.
CommandLine parseCommandLine(int argc, char** argv);

std::string helpText();

}
