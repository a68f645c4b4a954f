#include "connections/formats/excel/excel_file.h"
#include "connections/formats/file_table.h"
#include "nodes/read/moved_files.h"
#include "nodes/read/table_source.h"

namespace rowflow {

NodeType readExcelNode() {
    const FormatType excel = excelFormatType();
    return {.type = "readExcel",
            .title = "Read Excel",
            .category = "Read",
            .summary =
                "Reads a sheet of an .xlsx workbook, with its dates, its numbers as Excel shows them and "
                "the saved values of its formulas.",
            .role = Role::Source,
            .outputs = {{"out", "The rows of the sheet."}},
            .settings = Settings{readerPathSetting("xlsx")} + excel.settings +
                        Settings{fileColumnSetting(), moveToSetting()},
            .bind = [type = excel.type](BindContext& node) { return bindFileSource(node, type); },
            .fileExtensions = excel.fileExtensions,
            .keywords = {"import", "open", "input", "xlsx", "spreadsheet", "workbook"}};
}

}
