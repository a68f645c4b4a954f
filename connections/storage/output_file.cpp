#include "connections/storage/output_file.h"

#include "connections/storage/compressor.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/os/staged_file.h"
#include "runtime/text/utf8.h"

#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <cstring>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

/// The program's own descriptors are closed on exec, so one that is not was opened by whoever started it.
void checkInherited(int descriptor, const std::string& name) {
    if (::fcntl(descriptor, F_GETFD) != 0 || (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw RunError("cannot write {}: it is not open for writing. Redirect it, or change \"path\".", name);
}

std::string nameOf(const std::string& path) {
    return path == "-" ? "standard output" : path;
}

}

std::optional<int> OutputFile::descriptorNamed(const std::string& path) {
    if (path == "-")
        return STDOUT_FILENO;
    for (const fs::path& name : linkChain(path)) {
        const std::string digits = name.filename().string();
        int number = 0;
        std::error_code absent;
        if (!digits.empty() &&
            std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr ==
                digits.data() + digits.size() &&
            fs::equivalent(name.parent_path(), "/proc/self/fd", absent))
            return number;
    }
    return std::nullopt;
}

bool OutputFile::isWrittenInPlace(const std::string& path) {
    std::error_code absent;
    return descriptorNamed(path) || fs::is_other(fs::status(path, absent));
}

void OutputFile::check(const std::string& path) {
    if (const std::optional<int> descriptor = descriptorNamed(path))
        checkInherited(*descriptor, nameOf(path));
    else if (!isWrittenInPlace(path))
        StagedFile::check(path);
}

OutputFile::OutputFile(const std::string& path, const std::string& encoding, unsigned threads)
    : name_(nameOf(path)), encoding_(encoding) {
    if (!isUtf8Name(encoding))
        transcoder_ = std::make_unique<Transcoder>("UTF-8", encoding);
    if (const std::optional<int> descriptor = descriptorNamed(path)) {
        // Opening it again would lose the place, or the appending, that the shell has asked for.
        checkInherited(*descriptor, name_);
        inPlace_ = Descriptor(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
    } else if (isWrittenInPlace(path)) {
        inPlace_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    } else {
        staged_ = std::make_unique<StagedFile>(path);
    }
    if (!staged_ && !inPlace_)
        throw RunError("cannot write {}: {}. Check \"path\" and its permissions.", name_,
                       std::strerror(errno));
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
    if (staged_)
        staged_->write(bytes);
    else if (!writeAll(inPlace_.number(), bytes))
        throw RunError("cannot write {}: {}. Check what receives it.", name_, std::strerror(errno));
}

void OutputFile::prepare() {
    if (compressor_)
        compressor_->finish();
    if (staged_)
        staged_->stage();
}

void OutputFile::commit() {
    if (staged_)
        staged_->commit();
}

}
