#include "connections/formats/file_table.h"
#include "connections/formats/json/json_table.h"
#include "connections/storage/compression.h"
#include "nodes/read/moved_files.h"
#include "nodes/read/pipe_source.h"
#include "nodes/read/table_source.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

BoundNode bindReadJson(BindContext& node) {
    if (node["stream"].isTrue())
        return bindJsonStream(node);
    return bindFileSource(node, "json", [&](const Table& table) {
        const JsonFindings file = jsonFindingsOf(table);
        // The nodes that follow would only complain of a missing column.
        if (!file.onlyProblem.empty() && !node.isWired("error"))
            throw RunError("{}", file.onlyProblem);
        if (file.wrappingKey && node["types"][*file.wrappingKey].isNull())
            node.warn(
                fmt::format("The file is one object, which is read as one row. For a row from each item of "
                            "{}, set \"recordPath\" to it; to keep the array, make it json with \"types\".",
                            inQuotes(*file.wrappingKey)));
    });
}

}

NodeType readJsonNode() {
    const FormatType json = jsonFormatType();
    return {
        .type = "readJson",
        .title = "Read JSON",
        .category = "Read",
        .summary =
            "Reads an array of objects, or JSON Lines. Every key is a column, and numbers keep their digits.",
        .role = Role::Source,
        .outputs = {{"out", "A row for each object."}},
        .settings = Settings{readerPathSetting("json")} + json.settings +
                    Settings{fileColumnSetting(), moveToSetting(), streamSetting()},
        .bind = bindReadJson,
        .fileExtensions = alsoCompressed(json.fileExtensions),
        .keywords = {"import", "open", "input", "jsonl", "ndjson"}};
}

}
