#pragma once

#include "connections/storage/storage.h"
#include "runtime/flow/settings.h"

#include <mutex>

namespace rowflow {

class TemporaryFile;

/// Text as UTF-8, from its start.
class ByteReader {
public:
    virtual ~ByteReader() = default;
    /// Fills `into`, unless the text ends first. Gives how many bytes it put there.
    virtual size_t read(char* into, size_t size) = 0;
    /// From 0 to 1, where the size is known.
    virtual std::optional<double> progress() const = 0;
};

/// What a file had when it was opened.
struct FileVersion {
    FileStamp stamp;
    /// Of stretches from all over it, which tell an append from a rewrite.
    size_t digest = 0;
    bool endsLine = false;
};

/// A file, which its name may say is compressed, a pipe or standard input ("-"). It is opened once, so all
/// passes see the same file even if its name is given to another meanwhile. A pass ends where
/// the file ended then, and fails if the file is rewritten in place.
class InputFile {
public:
    /// Throws RunError. A temporary file needs a `name` that means something to the user.
    explicit InputFile(const std::string& path, std::string encoding = "UTF-8", const std::string& name = {});
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    /// As a pipe that has given this text and ended.
    static InputFile ofText(std::string name, std::string_view text) { return {std::move(name), text, {}}; }

    /// For messages.
    const std::string& name() const { return name_; }
    const FileStamp& stamp() const { return version_.stamp; }
    const FileVersion& version() const { return version_; }
    /// Before any pass: goes by what an earlier opening saw. Throws RunError if that is no longer there.
    void keepTo(const FileVersion& earlier);

    /// Whether rows have been added since it was opened, which no pass reads.
    bool hasGrown() const;

    /// A pass while binding. What it reads of a pipe is kept for the later passes.
    std::unique_ptr<ByteReader> preview() const;
    /// A pass of a run. A pipe allows only one.
    std::unique_ptr<ByteReader> read(const RunContext& run) const;
    /// Whether it is plain UTF-8 in a real file, so that an offset in its text is one in the file.
    bool isSeekable() const;
    /// A pass over these bytes of a seekable file.
    std::unique_ptr<ByteReader> read(const RunContext& run, uint64_t from, uint64_t to) const;
    /// A pass while binding, over the end of a seekable file.
    std::unique_ptr<ByteReader> preview(uint64_t from) const;
    /// The one that a byte-order mark declares, or else the given one.
    const std::string& encoding() const;
    /// A name by which a library can open these very bytes and seek in them. A pipe, or a file that is not
    /// local, is first read to its end.
    std::string seekablePath() const;

private:
    class RawReader;
    struct PipeState;

    InputFile(std::string name, std::string_view text, FileStamp stamp);
    std::unique_ptr<ByteReader> open(const RunContext* run) const;

    /// Throws RunError unless the bytes that the file had when it was opened are still there.
    void checkUnchanged() const;

    std::string name_;
    mutable std::string encoding_;
    mutable std::once_flag markIsRead_;
    /// Null for a text.
    std::unique_ptr<ReadableFile> file_;
    FileVersion version_;
    std::unique_ptr<PipeState> pipe_;
    /// Of a file that has no local path.
    mutable std::unique_ptr<TemporaryFile> copy_;
    mutable std::once_flag isCopied_;
};

/// The message for bytes that are not UTF-8, after the place.
inline constexpr std::string_view notUtf8Advice =
    "the bytes are not UTF-8. Set \"encoding\" to the file's own, such as \"windows-1252\" or \"UTF-16\".";

/// A `path` to read.
Setting inputPathSetting(std::string help);
/// That of a node that reads files whose names end in `extension`.
Setting readerPathSetting(std::string_view extension);
Setting encodingSetting();

}
