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

    /// Such as "-p, --param".
    std::string spelling() const {
        return (names.size() > 1 ? "-" + names.front() + ", --" : "--") + names.back();
    }
};

/// One command of flowrun, as data. Parsing, help, the manual page and completion come from it.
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
    /// Off, its registry has only what is built in.
    bool loadsPlugins = true;
};

const std::vector<Command>& allCommands();
std::vector<Option> allOptions();

inline constexpr std::string_view flowrunSummary = "Runs Rowflow's flows without the editor.";
inline constexpr std::string_view exitStatusHelp =
    "0 success, 1 the run failed, 2 bad usage or an invalid flow, 3 partly committed,\n"
    "130 interrupted. Data goes to standard output, and all else to standard error.";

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
