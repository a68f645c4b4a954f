// The first byte chooses the settings, and the rest is the file.

#include "connections/formats/json/json_table.h"
#include "tests/fuzz/reader_check.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using rowflow::Json;
    if (size == 0)
        return 0;
    Json settings = Json::object();
    if ((data[0] & 1) != 0)
        settings.set("recordPath", (data[0] & 2) != 0 ? "data.0" : "data");
    if ((data[0] & 4) != 0)
        settings.set("types", Json::object({{"id", "int"}}));
    rowflow::test::checkReader({reinterpret_cast<const char*>(data) + 1, size - 1},
                               [&](const std::string& path) {
                                   settings.set("path", path);
                                   return rowflow::jsonFormatType().open({settings, {path}});
                               });
    return 0;
}
