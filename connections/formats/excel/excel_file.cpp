#include "connections/formats/excel/excel_file.h"

#include "connections/back_end_module.h"
#include "connections/formats/inference/cell_types.h"
#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/table_header.h"

namespace rowflow {
namespace {

Settings excelSettings() {
    return Settings{{.key = "sheet",
                     .label = "Sheet",
                     .help = "Its name, or its number from 1. By default the first that is not hidden."},
                    {.key = "range",
                     .label = "Range",
                     .help =
                         "The cells to read, with the header, such as `B3:F100`, `B3:F` or `B:F`. By default "
                         "it is the sheet's only Excel table, or else the table is found below any title."},
                    optionalHeaderSetting(),
                    skipSetting()} +
           cellSettings();
}

TablePtr openWorkbooks(const FileRequest& files) {
    Json withFiles = files.settings;
    withFiles.set("files", Json::array({files.paths.begin(), files.paths.end()}));
    return excelWorkbook(withFiles)->open({.table = files.table});
}

}

FormatType excelFormatType() {
    // The last two are taken only to say how to convert them.
    return {.type = "excel",
            .title = "Excel",
            .fileExtensions = {"xlsx", "xlsm", "xls", "xlsb"},
            .settings = excelSettings(),
            .open = openWorkbooks,
            .hasTables = true,
            .tablesIn = [](const std::string& path) {
                return excelWorkbook(Json::object({{"path", path}}))->tables();
            }};
}

ConnectionPtr excelWorkbook(const Json& settings) {
    return createdByModule("excel")(settings, {});
}

}
