#pragma once

#include "app/flowrun/command_line.h"

namespace rowflow {

// Each gives the exit status, or throws an Error.

int runCommand(const CommandLine& line, const Registry& registry);
int checkCommand(const CommandLine& line, const Registry& registry);
int explainCommand(const CommandLine& line, const Registry& registry);
int previewCommand(const CommandLine& line, const Registry& registry);
int nodesCommand(const CommandLine& line, const Registry& registry);
int functionsCommand(const CommandLine& line, const Registry& registry);
int cacheCommand(const CommandLine& line, const Registry& registry);

Command diagnoseCommand();
Command testCommand();
Command historyCommand();
Command serveCommand();
Command pluginsCommand();
Command newPluginCommand();
Command schemaCommand();
/// These two serve the build and the shells, and are left out of the help.
Command manualCommand();
Command completeCommand();

/// Adds the plugins that the line asks for, and warns of those that are at fault.
void addPlugins(const CommandLine& line, Registry& registry);

/// Prints them on standard error, and gives the status that they call for.
int printProblems(const std::vector<Problem>& problems);

}
