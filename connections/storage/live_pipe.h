#pragma once

#include "connections/storage/transcoder.h"

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

namespace rowflow {

/// A pipe or standard input ("-") whose text is handed on as it arrives, as UTF-8. One thread at a time uses
/// it.
class LivePipe {
public:
    static constexpr size_t stepBytes = 256 << 10;

    /// With `peeks`, a named pipe keeps what is read from it, for a run to read. Throws RunError.
    LivePipe(const std::string& path, const std::string& encoding, bool peeks);
    ~LivePipe();
    LivePipe(const LivePipe&) = delete;
    LivePipe& operator=(const LivePipe&) = delete;

    const std::string& name() const { return name_; }
    /// What has been read and not yet dropped. Once the pipe has ended, so has its last line.
    std::string_view text() const { return std::string_view(text_).substr(dropped_); }
    bool hasEnded() const { return ended_; }

    /// Adds to `text` what is there, waiting up to `wait` for the first byte. Gives whether anything changed.
    bool readMore(std::chrono::milliseconds wait);
    void drop(size_t size) { dropped_ += size; }
    /// Takes what has been peeked at out of the pipe, and from now on all that is read.
    void stopPeeking();

private:
    bool readOnce(std::chrono::milliseconds wait);
    /// As `read`, for the bytes after `peeked`, to which it adds them.
    ssize_t peek(std::span<char> bytes, std::string& peeked, bool writersAreGone) const;

    std::string name_;
    std::string encoding_;
    std::unique_ptr<Transcoder> transcoder_;
    int descriptor_;
    /// Set while it peeks.
    std::optional<std::string> peeked_;
    std::string undecoded_;
    std::string text_;
    size_t dropped_ = 0;
    bool ended_ = false;
};

}
