#include "connections/files/cell_types.h"
#include "connections/files/input_file.h"
#include "connections/json/json_table.h"
#include "nodes/read/table_source.h"

namespace rowflow {

NodeType readJsonNode() {
    return {
        .type = "readJson",
        .title = "Read JSON",
        .category = "Read",
        .summary =
            "Reads an array of objects, or JSON Lines. Every key is a column, and numbers keep their digits.",
        .role = Role::Source,
        .outputs = {{"out", "A row for each object."}},
        .settings = {inputPathSetting("The file to read, or `-` for standard input."), recordPathSetting(),
                     typesSetting(), encodingSetting()},
        .bind = [](BindContext& node) {
            return bindFileSource(node,
                                  [&] { return openJson(node.settings(), node.references().environment()); });
        }};
}

}
