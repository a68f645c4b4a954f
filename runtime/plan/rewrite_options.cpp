#include "runtime/plan/rewrite_options.h"

namespace rowflow {

const Settings& rewriteSettings() {
    static const Settings settings{{.key = "pruneColumns",
                                    .kind = SettingKind::Bool,
                                    .label = "Skip unused columns",
                                    .help = "Columns that nothing uses are not read.",
                                    .defaultValue = true}};
    return settings;
}

}
