// The first byte chooses the settings, and the rest is the file.

#include "connections/formats/csv/csv_table.h"
#include "tests/fuzz/reader_check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using rowflow::Json;
    if (size == 0)
        return 0;
    Json settings = Json::object({{"header", (data[0] & 1) == 0}});
    if ((data[0] & 2) != 0)
        settings.set("separator", (data[0] & 4) != 0 ? " " : ";");
    if ((data[0] & 8) != 0)
        settings.set("skipRows", 1);
    if ((data[0] & 16) != 0)
        settings.set("decimalMark", ",").set("dateFormat", "DD/MM/YY");
    if ((data[0] & 32) != 0)
        settings.set("encoding", "windows-1252");
    if ((data[0] & 128) != 0)
        settings.set("types", Json::object({{"column1", "int"}}));
    rowflow::test::checkReader({reinterpret_cast<const char*>(data) + 1, size - 1},
                               [&](const std::string& path) {
                                   settings.set("path", path);
                                   return rowflow::csvFormatType().open({settings, {path}});
                               });
    return 0;
}
