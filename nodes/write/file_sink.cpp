#include "nodes/write/file_sink.h"

#include "connections/files/input_file.h"
#include "connections/files/output_file.h"

#include <utility>

namespace rowflow {
namespace {

class FileSink : public Operator {
public:
    FileSink(const std::string& path, FileFormat format, RunContext& run)
        : format_(std::move(format)),
          file_(run.change<OutputFile>(fmt::format("file {}", fmt::ptr(this)), [&] {
              return std::make_shared<OutputFile>(path, format_.encoding, run.tuning.threads);
          })) {}

    void process(size_t, const Batch& batch, Output& output) override {
        const auto buffer = std::make_shared<OutputBuffer>(format_.format(batch));
        output.inOrder(buffer->text().size(), [this, buffer] {
            file_->write(std::exchange(opened_, true) ? format_.between : format_.opening);
            file_->write(buffer->text());
        });
    }

    void finish() override { file_->write(opened_ ? format_.closing : format_.opening + format_.closing); }

private:
    FileFormat format_;
    std::shared_ptr<OutputFile> file_;
    bool opened_ = false;
};

}

std::unique_ptr<Operator> FileSinkStart::operator()(RunContext& run) const {
    return std::make_unique<FileSink>(path, format, run);
}

Setting outputPathSetting() {
    return {.key = "path",
            .kind = SettingKind::OutputFile,
            .label = "File",
            .help =
                "The file to write, or `-` for standard output. It is replaced only when the run succeeds.",
            .required = true};
}

BoundNode bindFileSink(BindContext& node, FileFormat format) {
    const std::string path = node["path"].text();
    OutputFile::check(path);
    if (!isUtf8Name(format.encoding))
        const Transcoder known("UTF-8", format.encoding);
    const std::string shown = path == "-" ? "standard output" : path;
    if (path == "-" || !OutputFile::isWrittenInPlace(path))
        inSetting("path", [&] { node.claim(path == "-" ? shown : realPath(path), shown); });
    node.explain("writes " + shown);
    return {FileSinkStart{path, std::move(format)}};
}

}
