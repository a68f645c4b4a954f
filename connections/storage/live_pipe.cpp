#include "connections/storage/live_pipe.h"

#include "connections/storage/compression.h"
#include "runtime/os/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>
#include <utility>

namespace rowflow {

LivePipe::LivePipe(const std::string& path, const std::string& encoding, bool peeks)
    : name_(inputNameOf(path)), encoding_(encoding) {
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
    if (struct stat status{};
        peeks && path != "-" && ::fstat(descriptor_, &status) == 0 && S_ISFIFO(status.st_mode))
        peeked_.emplace();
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

void LivePipe::stopPeeking() {
    std::string taken = std::exchange(peeked_, std::nullopt).value_or("");
    if (!taken.empty() && ::read(descriptor_, taken.data(), taken.size()) != std::ssize(taken))
        throw RunError("another program is reading {} too. Stop it, or give each its own pipe.", name_);
}

ssize_t LivePipe::peek(std::span<char> bytes, std::string& peeked, bool writersAreGone) const {
    if (int held = 0;
        writersAreGone && ::ioctl(descriptor_, FIONREAD, &held) == 0 && held == std::ssize(peeked))
        return 0;
    const ssize_t count = peekPipe(descriptor_, bytes);
    if (count < 0)
        return count;
    // It starts otherwise once a run has taken rows out.
    const std::string_view all(bytes.data(), count);
    if (all.size() <= peeked.size() || !all.starts_with(peeked)) {
        errno = EAGAIN;
        return -1;
    }
    const size_t known = std::exchange(peeked, all).size();
    std::copy(peeked.begin() + static_cast<ptrdiff_t>(known), peeked.end(), bytes.begin());
    return static_cast<ssize_t>(peeked.size() - known);
}

bool LivePipe::readOnce(std::chrono::milliseconds wait) {
    pollfd waiting{descriptor_, POLLIN, 0};
    if (::poll(&waiting, 1, static_cast<int>(wait.count())) <= 0)
        return false;
    std::array<char, 64 << 10> bytes;
    const ssize_t count = peeked_ ? peek(bytes, *peeked_, (waiting.revents & POLLHUP) != 0)
                                  : ::read(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
        // What stays in the pipe ends every poll at once.
        if (peeked_)
            std::this_thread::sleep_for(wait);
        return false;
    }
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
