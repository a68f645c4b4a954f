#include "app/flowrun/commands.h"
#include "app/process.h"
#include "nodes/builtins.h"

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
        return dispatch(parseCommandLine(argc, argv));
    } catch (const UsageError& error) {
        fmt::print(stderr, "{}\nSee flowrun --help.\n", error.what());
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
