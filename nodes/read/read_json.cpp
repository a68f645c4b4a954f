#include "connections/files/cell_types.h"
#include "connections/files/input_file.h"
#include "connections/json/json_table.h"
#include "nodes/read/table_source.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

BoundNode bindReadJson(BindContext& node) {
    return bindFileSource(node, [&] {
        const OpenedJson file = openJson(node.settings(), node.references().environment());
        if (file.wrappingKey)
            node.remark(
                fmt::format("one row, since \"recordPath\" is not set to {}", inQuotes(*file.wrappingKey)));
        return file.table;
    });
}

}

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
        .bind = bindReadJson,
        .fileExtensions = {"json", "jsonl", "ndjson"}};
}

}
