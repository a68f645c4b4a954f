#include "connections/formats/csv/csv_table.h"
#include "connections/formats/file_table.h"
#include "connections/storage/compression.h"
#include "nodes/read/moved_files.h"
#include "nodes/read/pipe_source.h"
#include "nodes/read/table_source.h"
#include "nodes/traits/export_settings.h"

namespace rowflow {

NodeType readCsvNode() {
    const FormatType csv = csvFormatType();
    return {.type = "readCsv",
            .title = "Read CSV",
            .category = "Read",
            .summary =
                "Reads a CSV file. Cells keep their text, and types are guessed from the first 10,000 rows.",
            .role = Role::Source,
            .outputs = {{"out", "The rows of the file."}},
            .settings = Settings{readerPathSetting("csv")} + csv.settings +
                        Settings{fileColumnSetting(), moveToSetting(), streamSetting()},
            .bind =
                [type = csv.type](BindContext& node) {
                    return node["stream"].isTrue() ? bindCsvStream(node) : bindFileSource(node, type);
                },
            .fileExtensions = alsoCompressed(csv.fileExtensions),
            .traits = traitsOf(
                VerbatimSettings{Json::object({{"header", true}, {"skipRows", 0}, {"skip", false}})}),
            .keywords = {"import", "open", "input", "load", "text file", "tsv"}};
}

}
