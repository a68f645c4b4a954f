#include "runtime/run/temporary_file.h"

#include "runtime/errors.h"

#include <QDir>
#include <QTemporaryFile>

#include <unistd.h>

namespace rowflow {
namespace {

[[noreturn]] void fail(const QString& reason) {
    throw RunError(
        "cannot use a temporary file in {}: {}. Free some space there, or set TMPDIR to another folder.",
        QDir::tempPath().toStdString(), reason.toStdString());
}

}

TemporaryFile::TemporaryFile() : file_(std::make_unique<QTemporaryFile>(QDir::tempPath() + "/rowflow")) {
    if (!file_->open())
        fail(file_->errorString());
}

TemporaryFile::~TemporaryFile() = default;

void TemporaryFile::append(std::string_view bytes) {
    if (file_->write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes) || !file_->flush())
        fail(file_->errorString());
    size_ += bytes.size();
}

void TemporaryFile::read(uint64_t offset, char* into, size_t size) const {
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            ::pread(descriptor(), into + done, size - done, static_cast<off_t>(offset + done));
        if (count <= 0)
            fail(qt_error_string());
        done += count;
    }
}

int TemporaryFile::descriptor() const {
    return file_->handle();
}

}
