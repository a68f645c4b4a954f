#include "connections/storage/input_file.h"

#include "connections/storage/compression.h"
#include "connections/storage/transcoder.h"
#include "runtime/os/staged_file.h"
#include "runtime/os/temporary_file.h"

#include <QStringConverter>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace rowflow {
namespace {

FileVersion versionOf(int descriptor, const FileStamp& stamp) {
    const uint64_t size = stamp.size;
    constexpr uint64_t count = 8;
    constexpr uint64_t each = 512;
    const bool isShort = size <= count * each;
    std::string excerpts(isShort ? size : count * each, '\0');
    for (uint64_t index = 0; index < (isShort ? 1 : count); ++index) {
        const auto offset = static_cast<off_t>(isShort ? 0 : (size - each) * index / (count - 1));
        if (::pread(descriptor, excerpts.data() + index * each, isShort ? size : each, offset) < 0)
            return {stamp};
    }
    return {stamp, std::hash<std::string>()(excerpts), excerpts.ends_with('\n')};
}

class DecodingReader : public ByteReader {
public:
    DecodingReader(std::unique_ptr<ByteReader> raw, const std::string& encoding, std::string name)
        : raw_(std::move(raw)), transcoder_(encoding, "UTF-8"), encoding_(encoding), name_(std::move(name)) {}

    size_t read(char* into, size_t size) override {
        while (decoded_.size() < size && !ended_)
            decodeMore();
        size = decoded_.copy(into, size);
        decoded_.erase(0, size);
        return size;
    }

    std::optional<double> progress() const override { return raw_->progress(); }

private:
    void decodeMore() {
        constexpr size_t step = 1 << 16;
        const size_t kept = undecoded_.size();
        undecoded_.resize(kept + step);
        undecoded_.resize(kept + raw_->read(undecoded_.data() + kept, step));
        ended_ = undecoded_.size() < kept + step;
        std::string_view rest = undecoded_;
        const size_t before = decoded_.size();
        const bool valid = transcoder_.convert(rest, decoded_);
        line_ += std::count(decoded_.begin() + static_cast<ptrdiff_t>(before), decoded_.end(), '\n');
        if (!valid || (ended_ && !rest.empty())) {
            throw RunError("{}, line {}: the bytes are not {}. Set \"encoding\" to the file's own.", name_,
                           line_, encoding_);
        }
        undecoded_ = std::string(rest);
    }

    std::unique_ptr<ByteReader> raw_;
    Transcoder transcoder_;
    std::string encoding_;
    std::string name_;
    std::string undecoded_;
    std::string decoded_;
    uint64_t line_ = 1;
    bool ended_ = false;
};

}

struct InputFile::PipeState {
    TemporaryFile kept;
    bool ended = false;
    std::atomic<bool> taken = false;
};

class InputFile::RawReader : public ByteReader {
public:
    RawReader(const InputFile& file, const RunContext* run, uint64_t from = 0, uint64_t to = UINT64_MAX)
        : file_(file), run_(run), offset_(from),
          // The files of /proc have content, but no size.
          end_(file.stamp().size > 0 ? std::min<uint64_t>(to, file.stamp().size) : to) {}

    size_t read(char* into, size_t size) override {
        size = std::min<uint64_t>(size, end_ - std::min(offset_, end_));
        size_t done = 0;
        while (done < size) {
            const size_t count = file_.pipe_ ? readPipe(into + done, size - done)
                                             : checked(::pread(file_.descriptor_, into + done, size - done,
                                                               static_cast<off_t>(offset_)));
            if (count == 0)
                break;
            done += count;
            offset_ += count;
        }
        file_.checkUnchanged();
        return done;
    }

    std::optional<double> progress() const override {
        if (file_.pipe_)
            return std::nullopt;
        const uint64_t size = file_.stamp().size;
        return offset_ >= size ? 1 : static_cast<double>(offset_) / static_cast<double>(size);
    }

private:
    size_t readPipe(char* into, size_t size) {
        PipeState& pipe = *file_.pipe_;
        if (offset_ < pipe.kept.size()) {
            size = std::min<uint64_t>(size, pipe.kept.size() - offset_);
            pipe.kept.read(offset_, into, size);
            return size;
        }
        if (pipe.ended)
            return 0;
        if (run_ && !std::exchange(ownsPipe_, true) && pipe.taken.exchange(true))
            throw RunError("{} is a pipe, so it can be read only once. Save it to a file first.",
                           file_.name_);
        pollfd waiting{file_.descriptor_, POLLIN, 0};
        while (::poll(&waiting, 1, 50) <= 0) {
            if (run_)
                run_->throwIfStopping();
        }
        const size_t count = checked(::read(file_.descriptor_, into, size));
        if (!run_) {
            pipe.kept.append({into, count});
            pipe.ended = count == 0;
        }
        return count;
    }

    size_t checked(ssize_t count) const {
        if (count < 0)
            throw RunError("cannot read {}: {}.", file_.name_, std::strerror(errno));
        return count;
    }

    const InputFile& file_;
    const RunContext* run_;
    uint64_t offset_;
    uint64_t end_;
    bool ownsPipe_ = false;
};

InputFile::InputFile(const std::string& path, std::string encoding)
    : name_(path == "-" ? "standard input" : path), encoding_(std::move(encoding)),
      descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    struct stat status {};
    if (descriptor_ < 0 || ::fstat(descriptor_, &status) != 0 || S_ISDIR(status.st_mode)) {
        const std::string reason = descriptor_ < 0 ? std::strerror(errno) : "it is a folder";
        ::close(descriptor_);
        throw RunError(
            "cannot open {}: {}. Check \"path\"; a relative one starts from the flow file's folder.", name_,
            reason);
    }
    // Standard input may be a file of which the shell has already read a part.
    if (!S_ISREG(status.st_mode) || ::lseek(descriptor_, 0, SEEK_CUR) != 0) {
        pipe_ = std::make_unique<PipeState>();
        return;
    }
    version_ = versionOf(descriptor_, FileStamp::of(descriptor_));
}

void InputFile::keepTo(const FileVersion& earlier) {
    version_ = earlier;
    checkUnchanged();
}

bool InputFile::hasGrown() const {
    return !pipe_ && FileStamp::of(descriptor_).size > stamp().size;
}

void InputFile::checkUnchanged() const {
    if (pipe_)
        return;
    const FileStamp now = FileStamp::of(descriptor_);
    // Whole lines may be added, as to a log.
    if (now != stamp() && (!now.continues(stamp()) || !version_.endsLine ||
                           versionOf(descriptor_, stamp()).digest != version_.digest))
        throw RunError("{} changed while it was read. Run the flow again once the file is complete.", name_);
}

InputFile::InputFile(std::string name, std::string_view text, FileStamp stamp)
    : name_(std::move(name)), encoding_("UTF-8"), descriptor_(-1), version_{stamp},
      pipe_(std::make_unique<PipeState>()) {
    pipe_->kept.append(text);
    pipe_->ended = true;
}

InputFile::~InputFile() {
    if (descriptor_ >= 0)
        ::close(descriptor_);
}

std::unique_ptr<ByteReader> InputFile::preview() const {
    return open(nullptr);
}

std::unique_ptr<ByteReader> InputFile::read(const RunContext& run) const {
    return open(&run);
}

bool InputFile::isSeekable() const {
    return !pipe_ && compressionOf(name_) == Compression::None && isUtf8Name(encoding());
}

std::unique_ptr<ByteReader> InputFile::preview(uint64_t from) const {
    return std::make_unique<RawReader>(*this, nullptr, from);
}

const std::string& InputFile::encoding() const {
    std::call_once(markIsRead_, [this] {
        std::string start(4, '\0');
        start.resize(unpacked(std::make_unique<RawReader>(*this, nullptr), compressionOf(name_), name_)
                         ->read(start.data(), start.size()));
        if (const auto declared = QStringConverter::encodingForData(start))
            encoding_ = QStringConverter::nameForEncoding(*declared);
    });
    return encoding_;
}

std::unique_ptr<ByteReader> InputFile::read(const RunContext& run, uint64_t from, uint64_t to) const {
    return std::make_unique<RawReader>(*this, &run, from, to);
}

std::string InputFile::seekablePath() const {
    if (pipe_) {
        RawReader reader(*this, nullptr);
        for (std::string step(1 << 16, '\0'); !pipe_->ended;)
            reader.read(step.data(), step.size());
    }
    return fmt::format("/proc/self/fd/{}", pipe_ ? pipe_->kept.descriptor() : descriptor_);
}

std::unique_ptr<ByteReader> InputFile::open(const RunContext* run) const {
    std::unique_ptr<ByteReader> raw =
        unpacked(std::make_unique<RawReader>(*this, run), compressionOf(name_), name_);
    if (isUtf8Name(encoding()))
        return raw;
    return std::make_unique<DecodingReader>(std::move(raw), encoding_, name_);
}

Setting inputPathSetting(std::string help) {
    return {.key = "path",
            .kind = SettingKind::InputFile,
            .label = "File",
            .help = std::move(help),
            .required = true};
}

Setting readerPathSetting(std::string_view extension) {
    return inputPathSetting(fmt::format(
        "The file to read, a pattern such as `data/*.{}`, or `-` for standard input.", extension));
}

Setting encodingSetting() {
    return {.key = "encoding",
            .label = "Encoding",
            .help = "The file's text encoding, such as `windows-1252` or `UTF-16`.",
            .defaultValue = "UTF-8",
            .advanced = true};
}

std::string realPath(const std::string& path) {
    std::error_code unreadable;
    const std::filesystem::path real = std::filesystem::weakly_canonical(linkChain(path).back(), unreadable);
    return unreadable ? path : real.string();
}

bool isSameFile(const std::string& path, const std::string& other) {
    std::error_code absent;
    return std::filesystem::equivalent(path, other, absent);
}

}
