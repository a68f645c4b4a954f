#include "nodes/write/file_sink.h"

#include "connections/formats/other_formats.h"
#include "connections/storage/compression.h"
#include "connections/storage/input_file.h"
#include "connections/storage/local_storage.h"
#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "nodes/traits/find_trait.h"

#include <utility>

namespace rowflow {
namespace {

class FileSink : public Operator {
public:
    FileSink(const std::string& path, FileFormat format, std::optional<size_t> lateKeysFrom, RunContext& run)
        : format_(std::move(format)), lateKeysFrom_(lateKeysFrom), lateKeys_(*run.lateKeys),
          file_(run.change<OutputFile>(fmt::format("file {}", fmt::ptr(this)), [&] {
              return std::make_shared<OutputFile>(path, format_.encoding, run.tuning.threads);
          })) {}

    void process(size_t, const Batch& batch, Output& output) override {
        const auto buffer =
            std::make_shared<OutputBuffer>(format_.formatWithLateKeys && lateKeysFrom_ == output.origin()
                                               ? format_.formatWithLateKeys(batch, lateKeys_)
                                               : format_.format(batch));
        output.inOrder(buffer->text().size(), [this, buffer] {
            file_->write(std::exchange(opened_, true) ? format_.between : format_.opening);
            file_->write(buffer->text());
        });
    }

    void finish() override { file_->write(opened_ ? format_.closing : format_.opening + format_.closing); }

private:
    FileFormat format_;
    std::optional<size_t> lateKeysFrom_;
    const LateKeys& lateKeys_;
    std::shared_ptr<OutputFile> file_;
    bool opened_ = false;
};

/// Two nodes that wrote to one place would replace each other's rows, or mix them.
void claimOutput(BindContext& node, const std::string& path, const std::string& shown) {
    const std::optional<int> descriptor = outputDescriptorOf(path);
    std::error_code absent;
    if (descriptor == outputDescriptorOf("-"))
        node.claim("standard output", shown);
    else if (!descriptor && !std::filesystem::is_character_file(path, absent))
        node.claim(realPath(path), shown);
}

}

std::unique_ptr<Operator> FileSinkStart::operator()(RunContext& run) const {
    return std::make_unique<FileSink>(path, format, lateKeysFrom, run);
}

Setting outputPathSetting() {
    return {.key = "path",
            .kind = SettingKind::OutputFile,
            .label = "File",
            .help =
                "The file to write, or `-` for standard output. It is replaced only when the run succeeds.",
            .required = true};
}

BoundNode bindFileSink(BindContext& node, const FileFormat& format) {
    const std::string path = node["path"].text();
    if (!OutputFile::isWrittenInPlace(path))
        node.needsEnd("a file appears only at the end. Write to \"-\" for standard output, a pipe, a table "
                      "or a topic.");
    if (compressionOf(path) != Compression::None)
        node.needsEnd("compressed output is whole only at the end. Drop the ending from the pipe's name.");
    OutputFile::check(path);
    if (const std::string ending = binaryEndingOf(path, node.registry.formatTypes()); !ending.empty())
        throw SettingError("path",
                           fmt::format("the file would be plain text, though its name ends in {}. Use Write "
                                       "Excel for a workbook, or the ending .gz or .zst to compress.",
                                       ending));
    if (!isUtf8Name(format.encoding))
        const Transcoder known("UTF-8", format.encoding);
    const std::string shown = path == "-" ? "standard output" : path;
    inSetting("path", [&] {
        claimOutput(node, path, shown);
        checkReplaceable(node, path);
    });
    node.explain("writes " + shown);
    const FileSinkStart start{path, format, node.planned().lateKeysFrom};
    return {.start = start,
            .streams = true,
            .takesLateKeys = format.formatWithLateKeys != nullptr,
            .properties = {.traits = traitsOf(start)}};
}

}
