#include "connections/storage/input_file.h"

#include "connections/storage/compression.h"
#include "connections/storage/transcoder.h"
#include "runtime/os/temporary_file.h"

#include <QStringConverter>

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

FileVersion versionOf(const ReadableFile& file, const FileStamp& stamp) {
    const uint64_t size = stamp.size;
    constexpr uint64_t count = 8;
    constexpr uint64_t each = 512;
    const bool isShort = size <= count * each;
    std::string excerpts(isShort ? size : count * each, '\0');
    for (uint64_t index = 0; index < (isShort ? 1 : count); ++index) {
        const uint64_t offset = isShort ? 0 : (size - each) * index / (count - 1);
        file.read(offset, excerpts.data() + index * each, isShort ? size : each, nullptr);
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
            throw RunError("{}, line {}: the bytes are not {}. Set {} to the file's own.", name_, line_,
                           encoding_, SettingKey{"encoding"});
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
                                             : file_.file_->read(offset_, into + done, size - done, run_);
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
        const size_t count = file_.file_->read(offset_, into, size, run_);
        if (!run_) {
            pipe.kept.append({into, count});
            pipe.ended = count == 0;
        }
        return count;
    }

    const InputFile& file_;
    const RunContext* run_;
    uint64_t offset_;
    uint64_t end_;
    bool ownsPipe_ = false;
};

InputFile::InputFile(const std::string& path, std::string encoding, const std::string& name)
    : name_(name.empty() ? inputNameOf(path) : name), encoding_(std::move(encoding)),
      file_(storageOf(path).open(path)) {
    if (const std::optional<FileStamp> stamp = file_->stamp())
        version_ = versionOf(*file_, *stamp);
    else
        pipe_ = std::make_unique<PipeState>();
}

void InputFile::keepTo(const FileVersion& earlier) {
    version_ = earlier;
    checkUnchanged();
}

bool InputFile::hasGrown() const {
    return !pipe_ && file_->stamp().value_or(stamp()).size > stamp().size;
}

void InputFile::checkUnchanged() const {
    if (pipe_)
        return;
    const FileStamp now = file_->stamp().value_or(stamp());
    // Whole lines may be added, as to a log.
    if (now != stamp() && (!now.continues(stamp()) || !version_.endsLine ||
                           versionOf(*file_, stamp()).digest != version_.digest))
        throw RunError("{} changed while it was read. Run the flow again once the file is complete.", name_);
}

InputFile::InputFile(std::string name, std::string_view text, FileStamp stamp)
    : name_(std::move(name)), encoding_("UTF-8"), version_{stamp}, pipe_(std::make_unique<PipeState>()) {
    pipe_->kept.append(text);
    pipe_->ended = true;
}

InputFile::~InputFile() = default;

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
        return pathOfDescriptor(pipe_->kept.descriptor());
    }
    if (std::string path = file_->localPath(); !path.empty())
        return path;
    std::call_once(isCopied_, [this] {
        copy_ = std::make_unique<TemporaryFile>();
        RawReader reader(*this, nullptr);
        std::string step(1 << 20, '\0');
        for (size_t size = 1; size > 0;) {
            size = reader.read(step.data(), step.size());
            copy_->append({step.data(), size});
        }
    });
    return pathOfDescriptor(copy_->descriptor());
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

}
