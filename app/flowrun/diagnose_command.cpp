#include "app/flowrun/commands.h"

namespace rowflow {

Command diagnoseCommand() {
    return {"diagnose", {}, [](const CommandLine&, const Registry&) -> int {
                throw UsageError("This command is not built yet.");
            }};
}

}
