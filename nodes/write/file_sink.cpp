#include "nodes/write/file_sink.h"

#include "connections/formats/other_formats.h"
#include "connections/storage/compression.h"
#include "connections/storage/local_storage.h"
#include "connections/storage/output_file.h"
#include "nodes/flow_outputs.h"
#include "nodes/own_writes.h"
#include "nodes/traits/find_trait.h"
#include "nodes/write/divided_sinks.h"
#include "nodes/write/text_template.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

class FileSink : public Operator {
public:
    FileSink(const std::string& path, FileFormat format, std::optional<size_t> lateKeysFrom, RunContext& run)
        : format_(std::move(format)), lateKeysFrom_(lateKeysFrom), lateKeys_(*run.lateKeys) {
        const bool appends = format_.continuing && !OutputFile::isWrittenInPlace(path);
        if (!OutputFile::isWrittenInPlace(path))
            claimFile(run, path, appends ? "append" : "");
        // A flow that runs for each row may have appended to it already.
        const bool isBegun = appends && OutputFile::find(run, path);
        file_ = OutputFile::of(run, path, format_.encoding);
        if (std::optional<FileFormat> continued =
                appends ? formatToAppend(format_, isBegun ? file_->contentSoFar() : path, path)
                        : std::nullopt)
            format_ = std::move(*continued);
        if (appends && !isBegun)
            file_->startWith(path);
    }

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

    void finish() override {
        file_->write(opened_ ? format_.closing : format_.opening + format_.closing);
        file_->endContent();
    }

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

void checkTextFormat(const BindContext& node, const std::string& path, const FileFormat& format) {
    if (const std::string ending = binaryEndingOf(path, node.registry.formatTypes()); !ending.empty())
        throw SettingError("path",
                           fmt::format("the file would be plain text, though its name ends in {}. Use Write "
                                       "Excel for a workbook, or the ending .gz or .zst to compress.",
                                       ending));
    if (!isUtf8Name(format.encoding))
        const Transcoder known("UTF-8", format.encoding);
}

/// Only a mark declares an encoding, so the file's first letters must tell whether it is UTF-8.
void refuseOtherEncoding(const InputFile& bytes, const std::string& encoding) {
    std::string start(1 << 20, '\0');
    start.resize(bytes.preview()->read(start.data(), start.size()));
    start.resize(start.rfind('\n') + 1);
    if (std::ranges::any_of(start, [](char byte) { return (byte & 0x80) != 0; }) &&
        firstInvalidUtf8(start).has_value() == isUtf8Name(encoding))
        throw RunError("{} is not in {}, as the new rows would be. Set \"encoding\" to the file's.",
                       bytes.name(), encoding);
}

/// Its last character, or none.
std::optional<char> lastCharacterOf(const InputFile& file) {
    const std::unique_ptr<ByteReader> text =
        file.isSeekable() ? file.preview(file.stamp().size - 1) : file.preview();
    std::optional<char> last;
    std::string piece(1 << 16, '\0');
    while (const size_t size = text->read(piece.data(), piece.size()))
        last = piece[size - 1];
    return last;
}

}

std::unique_ptr<Operator> FileSinkStart::operator()(RunContext& run) const {
    return std::make_unique<FileSink>(path, format, lateKeysFrom, run);
}

Setting outputPathSetting() {
    return {.key = "path",
            .kind = SettingKind::OutputFile,
            .label = "File",
            .help = "The file to write, or `-` for standard output. It is replaced only when the run "
                    "succeeds. An `{{expression}}` in it makes a file for each value.",
            .required = true};
}

Setting appendSetting(std::string help) {
    return {.key = "append",
            .kind = SettingKind::Bool,
            .label = "Append",
            .help = std::move(help),
            .defaultValue = false};
}

void claimFile(RunContext& run, const std::string& path, const std::string& sharedAs) {
    if (!run.claim("file " + realPath(path), sharedAs))
        throw RunError("{} is written twice in this run. Give each writer its own file, or set \"append\".",
                       path);
}

std::optional<FileFormat> formatToAppend(const FileFormat& format, const std::string& old,
                                         const std::string& name) {
    if (!storageOf(old).exists(realPath(old)) && !storageOf(old).exists(old))
        return std::nullopt;
    const InputFile file(old, format.encoding, name);
    const std::optional<char> last = file.stamp().size == 0 ? std::nullopt : lastCharacterOf(file);
    if (!last)
        return std::nullopt;
    if (const std::string encoding = lowerAscii(file.encoding());
        encoding.starts_with("utf-16") || encoding.starts_with("utf-32") ||
        isUtf8Name(file.encoding()) != isUtf8Name(format.encoding))
        throw RunError(
            "{} is in {}, to which these rows cannot be appended. Save it as UTF-8, and write that.", name,
            file.encoding());
    refuseOtherEncoding(InputFile(old, "UTF-8", name), format.encoding);
    FileFormat continued = format.continuing(file, old);
    if (*last == '\n' || *last == '\r')
        continued.opening.clear();
    continued.encoding = format.encoding;
    continued.continuing = format.continuing;
    return continued;
}

BoundNode bindFileSink(BindContext& node, const FileFormat& format) {
    const std::string path = node["path"].text();
    if (TextTemplate::hasMarks(node, "path")) {
        checkTextFormat(node, path, format);
        return bindDividedFileSink(node, format);
    }
    const bool isInPlace = OutputFile::isWrittenInPlace(path);
    if (!isInPlace)
        node.needsEnd("a file appears only at the end. Write to \"-\" for standard output, a pipe, a table "
                      "or a topic.");
    if (compressionOf(path) != Compression::None)
        node.needsEnd("compressed output is whole only at the end. Drop the ending from the pipe's name.");
    OutputFile::checkWithFolders(path);
    checkTextFormat(node, path, format);
    const std::string shown = path == "-" ? "standard output" : path;
    inSetting("path", [&] {
        claimOutput(node, path, shown);
        checkReplaceable(node, path);
    });
    if (format.continuing && !isInPlace) {
        // As an input, it must not change before the commit.
        node.resources.references.noteFile(path, false);
        formatToAppend(format, path, path);
    }
    node.explain((format.continuing ? "appends to " : "writes ") + shown);
    const FileSinkStart start{path, format, node.planned().lateKeysFrom};
    BoundNode bound{.start = start, .streams = true, .takesLateKeys = format.formatWithLateKeys != nullptr};
    Traits& traits = bound.properties.traits;
    if (format.continuing)
        traits.add(AddsToOutput{});
    else
        traits.add(start);
    if (!isInPlace)
        traits.add(CreatesTable{node.input()});
    return bound;
}

}
