#include "connections/formats/json/json_blocks.h"
#include "connections/formats/json/json_format.h"
#include "connections/storage/compression.h"
#include "nodes/write/file_sink.h"

namespace rowflow {
namespace {

BoundNode bindWriteJson(BindContext& node) {
    const bool lines = node["lines"].isTrue();
    const auto json = std::make_shared<JsonFormat>(namesOf(node.input()), lines);
    FileFormat format{
        .opening = lines ? "" : "[",
        .format = [json](const Batch& batch) { return json->format(batch); },
        .between = lines ? "" : ",",
        .closing = lines ? "" : "\n]\n",
        .formatWithLateKeys = [json](const Batch& batch,
                                     const LateKeys& keys) { return json->format(batch, keys); }};
    if (node["append"].isTrue() && !lines)
        throw SettingError("append", "only JSON Lines can grow at the end. Set \"lines\".");
    if (node["append"].isTrue()) {
        format.continuing = [continued = format](const InputFile& old, const std::string& /*path*/) {
            if (findJsonLayout(old) != JsonLayout::Lines)
                throw RunError("{} is not JSON Lines, so nothing can be appended to it. Choose another file.",
                               old.name());
            return FileFormat{.opening = "\n", .format = continued.format};
        };
    }
    return bindFileSink(node, format);
}

}

NodeType writeJsonNode() {
    return {
        .type = "writeJson",
        .title = "Write JSON",
        .category = "Write",
        .summary =
            "Writes an array of objects, or JSON Lines, with the keys in column order and NULL as `null`.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to write."}},
        .settings = {outputPathSetting(),
                     {.key = "lines",
                      .kind = SettingKind::Bool,
                      .label = "JSON Lines",
                      .help = "One object to a line, with no array around them.",
                      .defaultValue = false},
                     appendSetting("Adds the rows to the end of a file of JSON Lines.")},
        .bind = bindWriteJson,
        .fileExtensions = alsoCompressed({"json", "jsonl", "ndjson"}),
        .keywords = {"export", "save", "output", "jsonl", "ndjson"}};
}

}
