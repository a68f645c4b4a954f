#include "connections/csv/csv_format.h"
#include "connections/csv/csv_layout.h"
#include "connections/files/compression.h"
#include "nodes/write/file_sink.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

BoundNode bindWriteCsv(BindContext& node) {
    const CsvStyle style{separatorNamed(node["separator"].text()),
                         node["lineEnd"].text() == "CRLF" ? "\r\n" : "\n"};
    const std::string& encoding = node["encoding"].text();
    // The converters to plain UTF-16 and UTF-32 write a mark of their own.
    const bool hasOwnMark =
        equalIgnoringAsciiCase(encoding, "UTF-16") || equalIgnoringAsciiCase(encoding, "UTF-32");
    std::string opening = node["bom"].isTrue() && !hasOwnMark ? "\xEF\xBB\xBF" : "";
    if (node["header"].isTrue()) {
        Batch names{{}, 1};
        for (const Field& field : node.input())
            names.columns.push_back(textCell(field.name));
        opening += formatCsv(names, style).text();
    }
    return bindFileSink(node,
                        {encoding, opening, [style](const Batch& batch) { return formatCsv(batch, style); }});
}

}

NodeType writeCsvNode() {
    return {.type = "writeCsv",
            .title = "Write CSV",
            .category = "Write",
            .summary = "Writes a CSV file, with quotes only where they are needed. NULL is empty, and empty "
                       "text is `\"\"`.",
            .role = Role::Sink,
            .inputs = {{"in", "The rows to write."}},
            .settings = {outputPathSetting(),
                         {.key = "separator",
                          .label = "Separator",
                          .help = "One character, or `tab`.",
                          .defaultValue = ","},
                         {.key = "header",
                          .kind = SettingKind::Bool,
                          .label = "Write a header",
                          .help = "Whether the first line names the columns.",
                          .defaultValue = true},
                         encodingSetting(),
                         {.key = "bom",
                          .kind = SettingKind::Bool,
                          .label = "Byte-order mark",
                          .help = "Starts the file with the mark by which Excel recognises UTF-8.",
                          .defaultValue = false,
                          .advanced = true},
                         {.key = "lineEnd",
                          .kind = SettingKind::Choice,
                          .label = "Line end",
                          .help = "`CRLF` is the Windows line end.",
                          .defaultValue = "LF",
                          .advanced = true,
                          .choices = {"LF", "CRLF"}}},
            .bind = bindWriteCsv,
            .fileExtensions = alsoCompressed({"csv", "tsv", "txt"})};
}

}
