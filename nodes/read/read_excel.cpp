#include "connections/formats/excel/excel_file.h"
#include "connections/formats/file_table.h"
#include "nodes/flow_outputs.h"
#include "nodes/read/table_source.h"

namespace rowflow {

NodeType readExcelNode() {
    return {
        .type = "readExcel",
        .title = "Read Excel",
        .category = "Read",
        .summary = "Reads a sheet of an .xlsx workbook, with its dates, its numbers as Excel shows them and "
                   "the saved values of its formulas.",
        .role = Role::Source,
        .outputs = {{"out", "The rows of the sheet."}},
        .settings = Settings{readerPathSetting("xlsx")} + excelSettings() + Settings{fileColumnSetting()},
        .bind =
            [](BindContext& node) {
                return bindFileSource(node, [&] { return openExcel(node.settings(), filesToRead(node)); });
            },
        .fileExtensions = {"xlsx", "xlsm", "xls"}};
}

}
