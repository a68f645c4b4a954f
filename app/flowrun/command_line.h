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

struct CommandLine;

struct Option {
    /// Without dashes; a short name first.
    std::vector<std::string> names;
    std::string help;
    /// Such as "FILE". Empty where it takes no value.
    std::string value;
};

/// One command of flowrun, as data. Parsing and help come from it.
struct Command {
    struct Usage {
        /// What follows "flowrun".
        std::string form;
        std::string help;
    };

    std::string name;
    std::vector<Usage> usages;
    /// Gives the exit status, or throws an Error.
    int (*run)(const CommandLine& line, const Registry& registry) = nullptr;
    /// Those that it has besides the common ones.
    std::vector<Option> options;
};

const std::vector<Command>& allCommands();
std::vector<Option> allOptions();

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
    /// By its long name, each option that was given, with its values.
    std::map<std::string, std::vector<std::string>> options;

    bool has(const std::string& option) const { return options.contains(option); }
    /// The last value of the option; empty if it has none.
    std::string valueOf(const std::string& option) const;

    /// Throws UsageError unless there are from `least` to `most` arguments. `form` is the right usage.
    void expectArguments(size_t least, size_t most, std::string_view form) const;

    /// For the flow file that is the first argument. Throws FlowError.
    Environment environment() const;
};

/// Throws UsageError.
CommandLine parseCommandLine(int argc, char** argv);

std::string helpText();

}
