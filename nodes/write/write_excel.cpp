#include "connections/formats/excel/excel_file.h"
#include "connections/storage/input_file.h"
#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "nodes/traits/export_settings.h"
#include "nodes/write/divided_sinks.h"
#include "nodes/write/table_sink.h"
#include "nodes/write/text_template.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QString>

namespace rowflow {
namespace {

/// With what the other nodes that write to the file decide about it, which is known only once they are bound.
Json workbookSettings(Json settings, const NodeType* type, const Plan& plan) {
    const std::string file = realPath(settings["path"].text());
    std::vector<Json> namedSheets;
    for (const FlowOutput& output : outputsOf(plan)) {
        if (output.node->type != type || realPath(output.path) != file)
            continue;
        namedSheets.push_back(output.node->settings["sheet"]);
        if (output.node->settings["dropOtherSheets"].isTrue())
            settings.set("dropOtherSheets", true);
    }
    settings.set("namedSheets", Json::array(std::move(namedSheets)));
    return settings;
}

BoundNode bindWriteExcel(BindContext& node) {
    node.needsEnd("a workbook is written only at the end. Write to standard output, a table or a topic.");
    const std::string& path = node["path"].text();
    const WriteRequest request{.table = node["sheet"].text(), .columns = node.input()};
    const std::string sheet = request.table.empty() ? std::string(defaultSheetName) : request.table;
    if (!lowerAscii(path).ends_with(".xlsx") && !OutputFile::isWrittenInPlace(path))
        throw SettingError("path", "Excel would not open an .xlsx workbook under that name. End it in .xlsx, "
                                   "or use Write CSV or Write JSON for another format.");
    if (TextTemplate::hasMarks(node, "path")) {
        excelWorkbook(node.settings())->checkWrite(request);
        return bindDividedTableSink(
            node, [settings = node.settings(), request](const std::string& file, RunContext& run) {
                Json own = settings;
                own.set("path", file);
                own.set("namedSheets", Json::array({settings["sheet"]}));
                if (!run.claim(realPath(file) + '\n' + lowerAscii(request.table)))
                    throw RunError("{} is written twice in this run. Give each writer its own file or sheet.",
                                   file);
                return excelWorkbook(own)->startWriting(request, run);
            });
    }
    OutputFile::checkWithFolders(path);
    const ConnectionPtr workbook = excelWorkbook(node.settings());
    workbook->checkWrite(request);
    inSetting("path", [&] { checkReplaceable(node, path); });
    inSetting("sheet", [&] {
        node.claim(workbook->resource() + '\n' + QString::fromStdString(sheet).toCaseFolded().toStdString(),
                   fmt::format("sheet {} of {}", inQuotes(sheet), path));
    });
    node.explain(
        fmt::format("writes sheet {} of {}", inQuotes(sheet), path == "-" ? "standard output" : path));
    return {.start =
                [settings = node.settings(), type = node.planned().type, request](RunContext& run) {
                    return startTableSink(
                        {excelWorkbook(workbookSettings(settings, type, *run.plan)), request}, false, run);
                },
            .sequential = true};
}

}

NodeType writeExcelNode() {
    return {.type = "writeExcel",
            .title = "Write Excel",
            .category = "Write",
            .summary =
                "Writes a sheet of an .xlsx workbook, with real numbers and dates under a frozen header. "
                "The workbook's other sheets stay, and text is never a formula.",
            .role = Role::Sink,
            .inputs = {{"in", "The rows to write."}},
            .settings = {outputPathSetting(),
                         {.key = "sheet",
                          .label = "Sheet",
                          .help = "Its name; by default `Sheet1`. It is added to the workbook, or replaces "
                                  "the cells of the sheet with that name."},
                         {.key = "formats",
                          .kind = SettingKind::Map,
                          .label = "Number formats",
                          .help = "How Excel shows a column, such as `#,##0.00`, `0.0%` or `dd.mm.yyyy`. The "
                                  "values stay as they are.",
                          .parts = {{.label = "Format"}}},
                         {.key = "filterRow",
                          .kind = SettingKind::Bool,
                          .label = "Filter row",
                          .help = "Puts Excel's filter buttons on the header.",
                          .defaultValue = false},
                         {.key = "dropOtherSheets",
                          .kind = SettingKind::Bool,
                          .label = "Drop other sheets",
                          .help = "Replaces the whole file with a new workbook, which has only the sheets "
                                  "that this flow writes.",
                          .defaultValue = false,
                          .advanced = true}},
            .bind = bindWriteExcel,
            .fileExtensions = {"xlsx"},
            .traits = traitsOf(ExportSettings{Json::object({{"dropOtherSheets", true}})},
                               VerbatimSettings{Json::object({{"dropOtherSheets", true}})}),
            .keywords = {"export", "save", "output", "xlsx", "spreadsheet", "workbook"}};
}

}
