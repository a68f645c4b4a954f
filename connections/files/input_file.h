#pragma once

#include "runtime/flow/settings.h"
#include "runtime/run/run_context.h"

#include <mutex>

namespace rowflow {

/// Text as UTF-8, from its start.
class ByteReader {
public:
    virtual ~ByteReader() = default;
    /// Fills `into`, unless the text ends first. Gives how many bytes it put there.
    virtual size_t read(char* into, size_t size) = 0;
    /// From 0 to 1, where the size is known.
    virtual std::optional<double> progress() const = 0;
};

/// A file, a pipe or standard input ("-"). It is opened once, so all passes see the same file even if
/// its name is given to another meanwhile.
class InputFile {
public:
    /// Throws RunError.
    explicit InputFile(const std::string& path, std::string encoding = "UTF-8");
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    /// For messages.
    const std::string& name() const { return name_; }
    /// Absent for a pipe.
    std::optional<uint64_t> size() const { return size_; }

    /// A pass while binding. What it reads of a pipe is kept for the later passes.
    std::unique_ptr<ByteReader> preview() const;
    /// A pass of a run. A pipe allows only one.
    std::unique_ptr<ByteReader> read(const RunContext& run) const;

private:
    class RawReader;
    struct PipeState;

    std::unique_ptr<ByteReader> open(const RunContext* run) const;

    std::string name_;
    std::string encoding_;
    int descriptor_;
    std::optional<uint64_t> size_;
    std::unique_ptr<PipeState> pipe_;
};

/// The message for bytes that are not UTF-8, after the place.
inline constexpr std::string_view notUtf8Advice =
    "the bytes are not UTF-8. Set \"encoding\" to the file's own, such as \"windows-1252\" or \"UTF-16\".";

/// The `path` of a reader.
Setting inputPathSetting(std::string help);
Setting encodingSetting();

/// The same text for all paths that lead to one file, whether or not it exists yet.
std::string realPath(const std::string& path);

}
