#include "connections/formats/excel/excel_file.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "nodes/traits/export_settings.h"
#include "nodes/write/file_sink.h"
#include "nodes/write/table_sink.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QString>

namespace rowflow {
namespace {

BoundNode bindWriteExcel(BindContext& node) {
    node.needsEnd("a workbook is written only at the end. Write to standard output, a table or a topic.");
    const std::string& path = node["path"].text();
    const WriteRequest request{.table = node["sheet"].text(), .columns = node.input()};
    const std::string sheet = request.table.empty() ? std::string(defaultSheetName) : request.table;
    if (!lowerAscii(path).ends_with(".xlsx") && !OutputFile::isWrittenInPlace(path))
        throw SettingError("path", "Excel would not open an .xlsx workbook under that name. End it in .xlsx, "
                                   "or use Write CSV or Write JSON for another format.");
    OutputFile::check(path);
    const ConnectionPtr workbook = excelWorkbook(node.settings());
    workbook->checkWrite(request);
    inSetting("path", [&] { checkReplaceable(node, path); });
    inSetting("sheet", [&] {
        node.claim(workbook->resource() + '\n' + QString::fromStdString(sheet).toCaseFolded().toStdString(),
                   fmt::format("sheet {} of {}", inQuotes(sheet), path));
    });
    node.explain(
        fmt::format("writes sheet {} of {}", inQuotes(sheet), path == "-" ? "standard output" : path));
    return bindTableSink(workbook, request);
}

}

NodeType writeExcelNode() {
    return {
        .type = "writeExcel",
        .title = "Write Excel",
        .category = "Write",
        .summary = "Writes a sheet of an .xlsx workbook, with real numbers and dates under a frozen header. "
                   "Text is never a formula.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to write."}},
        .settings =
            {outputPathSetting(),
             {.key = "sheet",
              .label = "Sheet",
              .help = "Its name; by default `Sheet1`. Nodes with the same file each add their own sheet."},
             {.key = "dropOtherSheets",
              .kind = SettingKind::Bool,
              .label = "Drop other sheets",
              .help = "Replaces the workbook even if it has sheets that this flow does not write.",
              .defaultValue = false,
              .advanced = true}},
        .bind = bindWriteExcel,
        .fileExtensions = {"xlsx"},
        .traits = traitsOf(ExportSettings{Json::object({{"dropOtherSheets", true}})}),
        .keywords = {"export", "save", "output", "xlsx", "spreadsheet", "workbook"}};
}

}
