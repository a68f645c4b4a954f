#include "connections/back_end_module.h"
#include "connections/formats/excel/module/sheet_table.h"
#include "connections/formats/excel/module/sheet_writer.h"
#include "connections/formats/excel/module/workbook.h"
#include "connections/storage/input_file.h"

namespace rowflow {
namespace {

class WorkbookConnection : public Connection {
public:
    explicit WorkbookConnection(Json settings) : settings_(std::move(settings)) {}

    std::string resource() const override { return realPath(settings_["path"].text()); }

    std::vector<std::string> tables() const override {
        const Workbook workbook(std::make_shared<InputFile>(settings_["path"].text()));
        std::vector<std::string> names;
        for (const SheetEntry& sheet : workbook.sheets()) {
            if (!sheet.hidden)
                names.push_back(sheet.name);
        }
        return names;
    }

    TablePtr open(const TableRequest& request) const override {
        std::vector<std::string> paths;
        for (const Json& path : settings_["files"].items())
            paths.push_back(path.text());
        return openSheets(settings_, std::move(paths), request.table);
    }

    void checkWrite(const WriteRequest& request) const override { checkSheet(settings_, request); }

    std::unique_ptr<TableWriter> startWriting(const WriteRequest& request, RunContext& run) const override {
        return startSheet(settings_, request, run);
    }

private:
    Json settings_;
};

}
}

ROWFLOW_BACK_END(rowflow::WorkbookConnection)
