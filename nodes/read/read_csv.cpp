#include "connections/formats/csv/csv_table.h"
#include "connections/formats/file_table.h"
#include "connections/storage/compression.h"
#include "nodes/flow_outputs.h"
#include "nodes/read/pipe_source.h"
#include "nodes/read/table_source.h"

namespace rowflow {

NodeType readCsvNode() {
    return {.type = "readCsv",
            .title = "Read CSV",
            .category = "Read",
            .summary =
                "Reads a CSV file. Cells keep their text, and types are guessed from the first 10,000 rows.",
            .role = Role::Source,
            .outputs = {{"out", "The rows of the file."}},
            .settings = Settings{readerPathSetting("csv")} + csvSettings() +
                        Settings{fileColumnSetting(), streamSetting()},
            .bind =
                [](BindContext& node) {
                    if (node["stream"].isTrue())
                        return bindCsvStream(node);
                    return bindFileSource(node, [&] {
                        return openCsv(node.settings(), filesToRead(node),
                                       node.references().environment().sampleOnly);
                    });
                },
            .fileExtensions = alsoCompressed({"csv", "tsv", "txt"})};
}

}
