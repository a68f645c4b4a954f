#include "connections/formats/excel/excel_file.h"

#include "connections/back_end_module.h"
#include "connections/formats/inference/cell_types.h"
#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/table_header.h"

namespace rowflow {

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

TablePtr openExcel(const Json& settings, const std::vector<std::string>& paths, const std::string& table) {
    Json withFiles = settings;
    withFiles.set("files", Json::array({paths.begin(), paths.end()}));
    return excelWorkbook(withFiles)->open({.table = table});
}

ConnectionPtr excelWorkbook(const Json& settings) {
    return createdByModule("excel")(settings, {});
}

}
