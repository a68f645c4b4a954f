#include "connections/files/output_file.h"

#include "connections/files/compressor.h"
#include "runtime/errors.h"
#include "runtime/text/utf8.h"

#include <QFile>
#include <QSaveFile>

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace rowflow {

namespace fs = std::filesystem;

bool OutputFile::isWrittenInPlace(const std::string& path) {
    std::error_code absent;
    return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" ||
           fs::is_other(fs::status(path, absent));
}

void OutputFile::check(const std::string& path) {
    if (isWrittenInPlace(path))
        return;
    std::error_code unreadable;
    const fs::path folder = fs::absolute(path).parent_path();
    if (fs::is_directory(path, unreadable))
        throw RunError("cannot write {}: it is a folder. Add a file's name to \"path\".", path);
    if (!fs::is_directory(folder, unreadable))
        throw RunError("cannot write {}: the folder {} does not exist. Create it, or change \"path\".", path,
                       folder.string());
}

OutputFile::OutputFile(const std::string& path, const std::string& encoding, unsigned threads)
    : name_(path == "-" ? "standard output" : path), encoding_(encoding), inPlace_(isWrittenInPlace(path)) {
    if (!isUtf8Name(encoding))
        transcoder_ = std::make_unique<Transcoder>("UTF-8", encoding);
    constexpr QIODevice::OpenMode mode = QIODevice::WriteOnly | QIODevice::Unbuffered;
    bool opened = false;
    if (inPlace_) {
        auto file = std::make_unique<QFile>(QFile::decodeName(path.c_str()));
        // The standard streams may be files that the shell has opened, which must not be truncated.
        const int stream = path == "/dev/stderr"                  ? STDERR_FILENO
                           : path == "-" || path == "/dev/stdout" ? STDOUT_FILENO
                                                                  : -1;
        opened = stream >= 0 ? file->open(stream, mode) : file->open(mode);
        file_ = std::move(file);
    } else {
        file_ = std::make_unique<QSaveFile>(QFile::decodeName(path.c_str()));
        opened = file_->open(mode);
    }
    if (!opened)
        throw RunError("cannot write {}: {}. Check \"path\" and its permissions.", name_,
                       file_->errorString().toStdString());
    compressor_ =
        makeCompressor(compressionOf(path), threads, [this](std::string_view bytes) { store(bytes); });
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view text) {
    std::string encoded;
    if (transcoder_) {
        if (!transcoder_->convert(text, encoded)) {
            throw RunError(
                "cannot write {}: {} has no character for the start of {}. Set \"encoding\" to UTF-8.", name_,
                encoding_, inQuotes(text.substr(0, text.find('\n'))));
        }
        text = encoded;
    }
    if (compressor_)
        compressor_->write(text);
    else
        store(text);
}

void OutputFile::store(std::string_view bytes) {
    if (file_->write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes))
        fail(file_->errorString().toStdString());
    written_ += bytes.size();

    // The disk works while the run does, so little is left for `prepare` to wait for.
    constexpr uint64_t flushEvery = 16 << 20;
    if (!inPlace_ && written_ - flushed_ >= flushEvery) {
        ::sync_file_range(file_->handle(), static_cast<off_t>(flushed_), 0, SYNC_FILE_RANGE_WRITE);
        flushed_ = written_;
    }
}

void OutputFile::prepare() {
    if (compressor_)
        compressor_->finish();
    if (!inPlace_ && ::fsync(file_->handle()) != 0)
        fail(qt_error_string().toStdString());
}

void OutputFile::commit() {
    if (!inPlace_ && !static_cast<QSaveFile&>(*file_).commit())
        fail(file_->errorString().toStdString());
}

void OutputFile::fail(const std::string& reason) const {
    throw RunError("cannot write {}: {}. {}", name_, reason,
                   inPlace_ ? "Check what receives it."
                            : "Free some space there, or choose another \"path\".");
}

}
