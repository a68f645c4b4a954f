#include "connections/storage/compression.h"

#include "runtime/text/ascii.h"

#include <isa-l/igzip_lib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstring>
#include <filesystem>

namespace rowflow {
namespace {

/// Holds the compressed bytes that have been read and not yet used.
class Unpacker : public ByteReader {
public:
    Unpacker(std::unique_ptr<ByteReader> packed, std::string name)
        : name_(std::move(name)), packed_(std::move(packed)) {}

    std::optional<double> progress() const final {
        const std::optional<double> read = packed_->progress();
        if (!read || bytesRead_ == 0)
            return read;
        return *read * static_cast<double>(bytesRead_ - unused_.size()) / static_cast<double>(bytesRead_);
    }

protected:
    static constexpr size_t bufferBytes = 256 << 10;

    /// Reads on if fewer than `least` bytes are unused. False if none are left at all.
    bool fill(size_t least = 1) {
        if (unused_.size() < least && !ended_) {
            const size_t kept = unused_.size();
            std::copy(unused_.begin(), unused_.end(), buffer_.get());
            const size_t count = packed_->read(buffer_.get() + kept, bufferBytes - kept);
            bytesRead_ += count;
            ended_ = count < bufferBytes - kept;
            unused_ = {buffer_.get(), kept + count};
        }
        return !unused_.empty();
    }

    [[noreturn]] void failAsCutShort() const {
        throw RunError("{} ends in the middle of its compressed data. It may have been cut short; fetch or "
                       "export it again.",
                       name_);
    }

    [[noreturn]] void failAsDamaged(std::string_view how) const {
        throw RunError("{} is damaged: {}. Fetch or export it again.", name_, how);
    }

    [[noreturn]] void failAsMisnamed(std::string_view format) const {
        throw RunError("{} is not compressed with {}, although its name says so. Correct the name's ending.",
                       name_, format);
    }

    std::string name_;
    std::string_view unused_;

private:
    std::unique_ptr<ByteReader> packed_;
    std::unique_ptr<char[]> buffer_{new char[bufferBytes]};
    uint64_t bytesRead_ = 0;
    bool ended_ = false;
};

class Inflater : public Unpacker {
public:
    /// Without a checksum the stream is gzip, which carries its own.
    Inflater(std::unique_ptr<ByteReader> packed, std::string name, std::optional<uint32_t> checksum)
        : Unpacker(std::move(packed), std::move(name)), checksum_(checksum) {}

    size_t read(char* into, size_t size) override {
        size_t done = 0;
        while (done < size && (inMember_ || startMember())) {
            const bool hasInput = fill();
            state_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(unused_.data()));
            state_.avail_in = static_cast<uint32_t>(unused_.size());
            state_.next_out = reinterpret_cast<uint8_t*>(into + done);
            const auto room = static_cast<uint32_t>(std::min<size_t>(size - done, 1 << 30));
            state_.avail_out = room;
            const int status = isal_inflate(&state_);
            unused_.remove_prefix(unused_.size() - state_.avail_in);
            done += room - state_.avail_out;
            inMember_ = state_.block_state != ISAL_BLOCK_FINISH;
            if (status == ISAL_INCORRECT_CHECKSUM || (!inMember_ && checksum_ && state_.crc != *checksum_))
                failAsDamaged("its checksum is wrong");
            if (status != ISAL_DECOMP_OK)
                failAsDamaged("its compressed data is not valid");
            if (inMember_ && !hasInput && state_.avail_out > 0)
                failAsCutShort();
        }
        return done;
    }

private:
    bool startMember() {
        if (members_ > 0) {
            // Tapes and some archivers pad a file with zeros.
            while (!checksum_ && fill() && unused_.front() == '\0')
                unused_.remove_prefix(1);
            if (checksum_ || !fill())
                return false;
        }
        // ISA-L 2.30 loses its place in a header that comes in two parts.
        fill(bufferBytes / 2);
        if (!checksum_ && !std::string_view("\x1F\x8B").starts_with(unused_.substr(0, 2))) {
            if (members_ == 0)
                failAsMisnamed("gzip");
            failAsDamaged("something else follows its compressed data");
        }
        isal_inflate_init(&state_);
        state_.crc_flag = checksum_ ? ISAL_GZIP_NO_HDR : ISAL_GZIP;
        ++members_;
        return true;
    }

    std::optional<uint32_t> checksum_;
    inflate_state state_{};
    uint64_t members_ = 0;
    bool inMember_ = false;
};

class ZstdUnpacker : public Unpacker {
public:
    using Unpacker::Unpacker;

    size_t read(char* into, size_t size) override {
        ZSTD_outBuffer out{into, size, 0};
        while (out.pos < size && (fill() || inFrame_)) {
            ZSTD_inBuffer in{unused_.data(), unused_.size(), 0};
            const size_t status = ZSTD_decompressStream(context_.get(), &out, &in);
            if (ZSTD_isError(status) != 0)
                fail(status);
            unused_.remove_prefix(in.pos);
            inFrame_ = status != 0;
            hadFrame_ = hadFrame_ || !inFrame_;
            if (inFrame_ && in.size == 0 && out.pos < size)
                failAsCutShort();
        }
        return out.pos;
    }

private:
    [[noreturn]] void fail(size_t status) const {
        const ZSTD_ErrorCode code = ZSTD_getErrorCode(status);
        if (code == ZSTD_error_prefix_unknown && !hadFrame_)
            failAsMisnamed("zstd");
        if (code == ZSTD_error_frameParameter_windowTooLarge)
            throw RunError("{} needs a window of more than 128 MB. Compress it again without --long, or pipe "
                           "it through zstd.",
                           name_);
        failAsDamaged(lowerAscii(ZSTD_getErrorName(status)));
    }

    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
    /// True at the start, since a file of no bytes is not whole.
    bool inFrame_ = true;
    bool hadFrame_ = false;
};

std::string extensionOf(const std::filesystem::path& path) {
    const std::string dotted = path.extension().string();
    return lowerAscii(dotted.empty() ? dotted : dotted.substr(1));
}

}

Compression compressionOf(std::string_view path) {
    const std::string extension = extensionOf(path);
    if (extension == "gz" || extension == "gzip")
        return Compression::Gzip;
    return extension == "zst" || extension == "zstd" ? Compression::Zstd : Compression::None;
}

std::string formatExtension(std::string_view path) {
    const std::filesystem::path file(path);
    return extensionOf(compressionOf(path) == Compression::None ? file : file.stem());
}

std::vector<std::string> alsoCompressed(const std::vector<std::string>& extensions) {
    std::vector<std::string> all = extensions;
    for (const char* suffix : {".gz", ".zst"}) {
        for (const std::string& extension : extensions)
            all.push_back(extension + suffix);
    }
    return all;
}

std::unique_ptr<ByteReader> unpacked(std::unique_ptr<ByteReader> packed, Compression compression,
                                     std::string name) {
    if (compression == Compression::Gzip)
        return std::make_unique<Inflater>(std::move(packed), std::move(name), std::nullopt);
    if (compression == Compression::Zstd)
        return std::make_unique<ZstdUnpacker>(std::move(packed), std::move(name));
    return packed;
}

std::unique_ptr<ByteReader> inflated(std::unique_ptr<ByteReader> packed, uint32_t checksum,
                                     std::string name) {
    return std::make_unique<Inflater>(std::move(packed), std::move(name), checksum);
}

}
