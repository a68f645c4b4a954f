#include "connections/storage/output_file.h"

#include "connections/storage/compressor.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/url_scheme.h"
#include "runtime/text/utf8.h"

#include <QFile>
#include <QTemporaryDir>

#include <utility>

namespace rowflow {
namespace {

std::unique_ptr<WritableFile> createWithFolders(const std::string& path, NewFolders& folders) {
    if (schemeOf(path).empty() && !OutputFile::isWrittenInPlace(path))
        folders.make(std::filesystem::path(path).parent_path());
    return storageOf(path).create(path);
}

}

OutputFile::OutputFile(const std::string& path, const std::string& encoding, unsigned threads)
    : OutputFile(path, nullptr, encoding) {
    threads_ = threads;
    file_ = createWithFolders(path, folders_);
}

OutputFile::OutputFile(const std::string& path, std::unique_ptr<WritableFile> file,
                       const std::string& encoding)
    : name_(outputNameOf(path)), encoding_(encoding), isInPlace_(isWrittenInPlace(path)),
      transcoder_(isUtf8Name(encoding) ? nullptr : std::make_unique<Transcoder>("UTF-8", encoding)),
      file_(std::move(file)) {}

OutputFile::~OutputFile() = default;

std::shared_ptr<OutputFile> OutputFile::of(RunContext& run, const std::string& path,
                                           const std::string& encoding) {
    const std::string key =
        isWrittenInPlace(path) ? fmt::format("pipe {}", run.changesAskedFor) : "file " + realPath(path);
    return run.change<OutputFile>(
        key, [&] { return std::make_shared<OutputFile>(path, encoding, run.tuning.threads); });
}

std::shared_ptr<OutputFile> OutputFile::find(const RunContext& run, const std::string& path) {
    return run.findChange<OutputFile>("file " + realPath(path));
}

void OutputFile::checkWithFolders(const std::string& path) {
    check(schemeOf(path).empty() && !isWrittenInPlace(path) ? NewFolders::firstToCreate(path).string()
                                                            : path);
}

void OutputFile::startWith(const std::string& old) {
    if (!storageOf(old).exists(realPath(old)))
        return;
    const std::unique_ptr<ReadableFile> file = storageOf(old).open(old);
    std::string piece(1 << 20, '\0');
    for (uint64_t offset = 0;;) {
        const size_t size = file->read(offset, piece.data(), piece.size(), nullptr);
        if (size == 0)
            return;
        file_->write({piece.data(), size});
        offset += size;
    }
}

void OutputFile::write(std::string_view text) {
    if (std::exchange(state_, State::Open) != State::Open)
        compressor_ = makeCompressor(compressionOf(name_), threads_,
                                     [this](std::string_view bytes) { file_->write(bytes); });
    std::string encoded;
    if (transcoder_) {
        if (!transcoder_->convert(text, encoded)) {
            throw RunError("cannot write {}: {} has no character for the start of {}. Set {} to UTF-8.",
                           name_, encoding_, inQuotes(text.substr(0, text.find('\n'))),
                           SettingKey{"encoding"});
        }
        text = encoded;
    }
    if (compressor_)
        compressor_->write(text);
    else
        file_->write(text);
}

void OutputFile::endContent() {
    // Even an empty file has the frame of its compression.
    if (state_ == State::Empty)
        write({});
    if (const std::unique_ptr<Compressor> compressor = std::move(compressor_))
        compressor->finish();
    state_ = State::Whole;
}

std::string OutputFile::contentSoFar() {
    if (file_->localPath().empty())
        throw RunError("{} can be read only once the run has committed. Wire the rows that it gets.", name_);
    if (!links_)
        links_ = std::make_unique<QTemporaryDir>();
    // Readers go by the ending of a name.
    const std::filesystem::path link =
        std::filesystem::path(QFile::encodeName(links_->path()).toStdString()) /
        std::filesystem::path(name_).filename();
    std::error_code problem;
    if (!std::filesystem::is_symlink(link, problem))
        std::filesystem::create_symlink(file_->localPath(), link, problem);
    if (problem || !links_->isValid())
        throw RunError("cannot read {} back: the temporary folder cannot be written. Check TMPDIR.", name_);
    return link;
}

void OutputFile::prepare() {
    endContent();
    file_->prepare();
}

void OutputFile::commit() {
    file_->commit();
}

}
