#include "connections/csv/csv_table.h"
#include "connections/files/input_file.h"
#include "nodes/read/table_source.h"

namespace rowflow {

NodeType readCsvNode() {
    return {
        .type = "readCsv",
        .title = "Read CSV",
        .category = "Read",
        .summary =
            "Reads a CSV file. Cells keep their text, and types are guessed from the first 10,000 rows.",
        .role = Role::Source,
        .outputs = {{"out", "The rows of the file."}},
        .settings =
            Settings{inputPathSetting("The file to read, or `-` for standard input.")} + csvSettings(),
        .bind =
            [](BindContext& node) { return bindFileSource(node, [&] { return openCsv(node.settings()); }); },
        .fileExtensions = {"csv", "tsv", "txt"}};
}

}
