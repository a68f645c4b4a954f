// Runs a flow as flowrun does, with the node of the native template linked in as a built-in one is.

#include "app/process.h"
#include "nodes/builtins.h"
#include "plugins/plugin.h"
#include "runtime/run/run.h"

using namespace rowflow;

int main(int argc, char** argv) {
    if (argc != 2)
        return 2;
    prepareProcess();
    Registry registry;
    registerBuiltins(registry);
    Plugin plugin{registry.functions.family("template")};
    registerPlugin(plugin);
    registry.add(plugin.nodes.front());
    const Plan plan = bindFlow(loadFlow(argv[1]), registry, environmentFor(argv[1]));
    return Run(plan, {}).execute().status == RunStatus::Succeeded ? 0 : 1;
}
