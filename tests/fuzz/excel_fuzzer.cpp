// The input is a number format, the XML of the shared strings and that of the rows, with a tab between them.

#include "connections/formats/excel/module/sheet_table.h"
#include "tests/fuzz/reader_check.h"
#include "tests/nodes/made_workbook.h"

#include <QFile>
#include <QTemporaryDir>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace rowflow;
    static const QTemporaryDir folder;
    const QList<QByteArray> parts = QByteArray(reinterpret_cast<const char*>(data), size).split('\t');
    QFile workbook(folder.filePath("in.xlsx"));
    test::MadeWorkbook{
        parts.value(2).toStdString(), parts.value(1).toStdString(), {parts[0].toStdString(), "22"}}
        .save(workbook.fileName().toStdString());
    if (!workbook.open(QIODevice::ReadOnly))
        std::abort();
    const auto open = [](const std::string& path) {
        return openSheets(Json::object({{"path", path}, {"header", true}}), {path}, "");
    };
    test::checkReader(workbook.readAll().toStdString(), open, test::PlainPath::MayBeStricter);
    return 0;
}
