#include "connections/formats/inference/extra_rows.h"

#include "runtime/text/ascii.h"

namespace rowflow {

Setting skipSetting() {
    return {
        .key = "skip",
        .kind = SettingKind::Bool,
        .label = "Skip totals and footers",
        .help =
            "By default totals, footers, rows of units and repeated headers are skipped where the evidence "
            "is strong. `false` keeps them all, and `true` also skips those in doubt.",
        .advanced = true};
}

bool repeatsHeader(std::span<const std::string_view> cells, std::span<const std::string> names) {
    return names.size() > 1 &&
           std::ranges::equal(cells, names, [](std::string_view cell, std::string_view name) {
               return equalIgnoringAsciiCase(cell, trimAscii(name));
           });
}

}
