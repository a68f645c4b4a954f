#include "runtime/flow/column_set_setting.h"

#include "runtime/values/type.h"

namespace rowflow {

Settings columnSetSettings(const std::string& scope) {
    std::vector<std::string> types = columnTypeNames();
    types.emplace(types.begin() + 1, anyNumberType);
    return {{.key = "like",
             .label = "Named like",
             .help = "A pattern for the name, in any letter case. `%` stands for any text, and `_` for one "
                     "character."},
            {.key = "type",
             .kind = SettingKind::Choice,
             .label = "Of type",
             .help = "The column's type. `number` is any of `int`, `decimal` and `float`.",
             .choices = types},
            {.key = "except",
             .kind = SettingKind::List,
             .label = "Except",
             .help = "The columns to leave out.",
             .parts = {{.kind = SettingKind::Column, .scope = scope, .takesSets = true}}}};
}

bool isColumnSet(const Json& item) {
    // An item that names its column may have a type to convert it to.
    return !item.has("column") && (item.has("like") || item.has("type") || item.has("except"));
}

}
