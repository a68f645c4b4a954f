#include "app/flowrun/commands.h"
#include "app/process.h"
#include "nodes/builtins.h"
#include "runtime/os/log.h"

#include <QCoreApplication>

#include <algorithm>

using namespace rowflow;

namespace {

int dispatch(const CommandLine& line) {
    if (line.command == "help" || line.command == "version") {
        fmt::print("{}", line.command == "help"
                             ? helpText()
                             : "flowrun " + QCoreApplication::applicationVersion().toStdString() + "\n");
        return Success;
    }
    Registry registry;
    registerBuiltins(registry);
    const Command& command = *std::ranges::find(allCommands(), line.command, &Command::name);
    if (command.loadsPlugins)
        addPlugins(line, registry);
    return command.run(line, registry);
}

}

int main(int argc, char** argv) {
    prepareProcess();
    try {
        const int status = dispatch(parseCommandLine(argc, argv));
        if (std::fflush(stdout) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot write standard output");
        return status;
    } catch (const UsageError& error) {
        printLog("{}\nSee flowrun --help.\n", error.what());
        return BadUsage;
    } catch (const std::system_error& error) {
        // Whoever reads a listing through `head` has seen enough.
        return error.code() == std::errc::broken_pipe
                   ? Success
                   : printProblems({{.message = error.what(), .invalidFlow = false}});
    } catch (const FlowError& error) {
        return printProblems({{.message = error.what()}});
    } catch (const std::exception& error) {
        return printProblems({{.message = error.what(), .invalidFlow = false}});
    }
}
