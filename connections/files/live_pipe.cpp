#include "connections/files/live_pipe.h"

#include "connections/files/compression.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

namespace rowflow {

LivePipe::LivePipe(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path), encoding_(encoding) {
    if (compressionOf(path) != Compression::None)
        throw SettingError("stream", "a stream cannot be compressed. Unpack it into a pipe.");
    if (!isUtf8Name(encoding))
        transcoder_ = std::make_unique<Transcoder>(encoding, "UTF-8");
    // Without O_NONBLOCK, opening a named pipe would wait for its writer.
    descriptor_ = path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor_ < 0)
        throw RunError("cannot open {}: {}. A stream's \"path\" is one pipe, or \"-\" for standard input.",
                       name_, std::strerror(errno));
}

LivePipe::~LivePipe() {
    ::close(descriptor_);
}

bool LivePipe::readMore(std::chrono::milliseconds wait) {
    if (ended_ || !readOnce(wait))
        return false;
    // Reading as much again as is left over keeps a very long row linear in time.
    const bool isLong = text().size() > 2 * stepBytes;
    const size_t wanted = isLong ? 2 * text().size() : stepBytes;
    while (!ended_ && text().size() < wanted && readOnce(std::chrono::milliseconds(isLong ? 10 : 0))) {
    }
    return true;
}

bool LivePipe::readOnce(std::chrono::milliseconds wait) {
    pollfd waiting{descriptor_, POLLIN, 0};
    if (::poll(&waiting, 1, static_cast<int>(wait.count())) <= 0)
        return false;
    std::array<char, 64 << 10> bytes;
    const ssize_t count = ::read(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count < 0)
        throw RunError("cannot read {}: {}.", name_, std::strerror(errno));
    ended_ = count == 0;
    text_.erase(0, std::exchange(dropped_, 0));
    (transcoder_ ? undecoded_ : text_).append(bytes.data(), count);
    if (transcoder_) {
        std::string_view rest = undecoded_;
        if (!transcoder_->convert(rest, text_) || (ended_ && !rest.empty()))
            throw RunError("{} has bytes that are not {}. Set \"encoding\" to its own.", name_, encoding_);
        undecoded_ = std::string(rest);
    }
    if (ended_ && !text_.empty() && !text_.ends_with('\n'))
        text_ += '\n';
    return true;
}

}
