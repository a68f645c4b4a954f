#include "runtime/plan/rewrite_options.h"

namespace rowflow {

const Settings& rewriteSettings() {
    const auto rewrite = [](std::string key, std::string label, std::string help) {
        return Setting{std::move(key), SettingKind::Bool, std::move(label), std::move(help), true};
    };
    static const Settings settings{
        rewrite("reverseLookup", "Reverse lookups", "A filter on `LOOKUP` becomes a filter on its key."),
        {.key = "threshold",
         .kind = SettingKind::Integer,
         .label = "Most keys",
         .help = "A filter is not reversed into a list of more keys than this.",
         .defaultValue = 10'000,
         .minimum = 0},
        rewrite("pullUpLookup", "Look up after grouping",
                "Grouping by an injective `LOOKUP` groups by its key, and looks up once for each group."),
        rewrite("pushDownFilters", "Filter early",
                "Rows that a Filter would reject are left in the database, or out of a Join or Lookup."),
        rewrite("pruneColumns", "Skip unused columns", "Columns that nothing uses are not read.")};
    return settings;
}

}
