#include "app/flowrun/commands.h"

namespace rowflow {

Command serveCommand() {
    return {"serve", {}, [](const CommandLine&, const Registry&) -> int {
                throw UsageError("This command is not built yet.");
            }};
}

}
