#include "spark/file_pieces.h"

#include "nodes/read/table_source.h"
#include "nodes/schema_json.h"
#include "nodes/traits/find_trait.h"
#include "runtime/os/descriptor.h"
#include "spark/json_lists.h"

#include <utility>

namespace rowflow::spark {
namespace {

class PiecesTable : public Table {
public:
    PiecesTable(std::shared_ptr<const FileTable> files, std::vector<FilePiece> pieces, uint64_t tasks)
        : files_(std::move(files)), pieces_(std::move(pieces)), tasks_(tasks) {}

    const Schema& schema() const override { return files_->schema(); }
    std::string title() const override { return files_->title(); }
    std::string placeOf(uint64_t rowNumber) const override { return files_->placeOf(rowNumber); }

    std::optional<uint64_t> estimatedRows() const override {
        const std::optional<uint64_t> all = files_->estimatedRows();
        return all ? std::optional(*all / tasks_) : all;
    }

    std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const override {
        return files_->scanPieces(pieces_, columns, run);
    }

private:
    std::shared_ptr<const FileTable> files_;
    std::vector<FilePiece> pieces_;
    uint64_t tasks_;
};

/// Without the inode, which need not be the same on another machine.
std::string versionOf(const std::string& path) {
    const FileStamp stamp = FileStamp::of(path);
    return fmt::format("{} {}", stamp.size, stamp.modifiedNanos);
}

TablePtr reopened(const FormatType& format, const Json& divided, const std::vector<std::string>& paths) {
    // The driver has searched all of the files for columns. Their start will do if it shows the same.
    if (format.samplesOnlyColumns) {
        TablePtr table = format.open({.settings = divided["settings"], .paths = paths, .sampleOnly = true});
        if (schemaJson(table->schema()) == divided["columns"])
            return table;
    }
    return format.open({divided["settings"], paths});
}

}

const FileTable* fileTableOf(const PlannedNode& node) {
    const auto* source = findTrait<TableSourceStart>(node);
    return source ? dynamic_cast<const FileTable*>(source->table.get()) : nullptr;
}

const FileTable* filesReadBy(const PlannedNode& node) {
    const FileTable* files = fileTableOf(node);
    const auto* reads = findTrait<ReadsFiles>(node);
    if (!files || !reads || !reads->format->isSplittable)
        return nullptr;
    // Such names as /dev/stdin mean something else in a task.
    const std::string& path = files->paths().front();
    std::error_code absent;
    return path != "-" && !dependsOnProcess(path) && std::filesystem::is_regular_file(path, absent) ? files
                                                                                                    : nullptr;
}

uint64_t bytesReadBy(const PlannedNode& reader) {
    uint64_t bytes = 0;
    for (const std::string& path : filesReadBy(reader)->paths())
        bytes += FileStamp::of(path).size;
    return bytes;
}

Json dividedFiles(const PlannedNode& reader, size_t tasks, const RunContext& run) {
    const TableSourceStart& source = *findTrait<TableSourceStart>(reader);
    // It may refuse a column that the flow uses, and a task sees only a part of the flow.
    if (source.choose)
        source.choose(run);
    const FileTable& files = *filesReadBy(reader);
    const uint64_t share = bytesReadBy(reader) / tasks + 1;
    Json byTask = Json::array();
    uint64_t bytesBefore = 0;
    std::optional<uint64_t> lastShare;
    for (size_t file = 0; file < files.paths().size(); ++file) {
        const std::string version = versionOf(files.paths()[file]);
        for (const FilePiece& piece : files.cut(file, share, run)) {
            const uint64_t inShare = std::min<uint64_t>((bytesBefore + piece.from) / share, tasks - 1);
            if (std::exchange(lastShare, inShare) != inShare)
                byTask.items().push_back(Json::array());
            byTask.items().back().items().push_back(Json::object({{"file", file},
                                                                  {"from", piece.from},
                                                                  {"to", piece.to},
                                                                  {"line", piece.line},
                                                                  {"version", version}}));
        }
        bytesBefore += FileStamp::of(files.paths()[file]).size;
    }
    return Json::object({{"format", findTrait<ReadsFiles>(reader)->format->type},
                         {"settings", reader.settings},
                         {"paths", listJson(files.paths())},
                         {"columns", schemaJson(files.schema())},
                         {"typed", listJson(source.typed)},
                         {"pieces", byTask}});
}

BoundNode bindPieces(BindContext& node, const Json& divided, size_t task) {
    std::vector<std::string> paths;
    for (const Json& path : divided["paths"].items())
        paths.push_back(path.text());
    const auto files = std::dynamic_pointer_cast<const FileTable>(
        reopened(node.registry.formatType(divided["format"].text()), divided, paths));
    std::vector<FilePiece> pieces;
    for (const Json& piece : divided["pieces"].items()[task].items()) {
        const auto number = [&](const char* key) { return static_cast<uint64_t>(piece[key].toInt()); };
        pieces.push_back({number("file"), number("from"), number("to"), number("line")});
        if (const std::string& path = paths[pieces.back().file];
            versionOf(path) != piece["version"].text() || schemaJson(files->schema()) != divided["columns"])
            throw RunError("{} has changed, or is another file on a worker. Run the flow again once all "
                           "machines see the same, complete file.",
                           path);
    }
    node.setOutput("out", files->schema());
    node.setErrorColumns(badRowSchema());
    return {TableSourceStart{std::make_shared<PiecesTable>(files, pieces, divided["pieces"].items().size()),
                             {},
                             numbersIn<size_t>(divided["typed"])}};
}

}
