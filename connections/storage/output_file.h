#pragma once

#include "connections/storage/storage.h"
#include "connections/storage/transcoder.h"
#include "runtime/os/new_folders.h"

class QTemporaryDir;

namespace rowflow {

class Compressor;

/// A file that takes the place of the old one when the run commits, and leaves no trace otherwise.
/// Standard output ("-"), pipes and devices are written in place.
class OutputFile : public Change {
public:
    /// The name may ask for compression, which then uses `threads`. Missing folders are made. Throws
    /// RunError.
    explicit OutputFile(const std::string& path, const std::string& encoding = "UTF-8", unsigned threads = 1);
    /// Its bytes go into `file`, and not to the path.
    OutputFile(const std::string& path, std::unique_ptr<WritableFile> file, const std::string& encoding);
    ~OutputFile() override;

    /// The run's own for that path, which the second does not make.
    static std::shared_ptr<OutputFile> of(RunContext& run, const std::string& path,
                                          const std::string& encoding);
    static std::shared_ptr<OutputFile> find(const RunContext& run, const std::string& path);

    /// Throws RunError if the file could plainly not be written. Changes nothing.
    static void check(const std::string& path) { storageOf(path).checkWritable(path); }
    /// The same, though the folders on its way may be missing.
    static void checkWithFolders(const std::string& path);
    static bool isWrittenInPlace(const std::string& path) { return storageOf(path).isWrittenInPlace(path); }

    /// Before any text: copies the bytes of that file, if there is one.
    void startWith(const std::string& old);
    /// Whole UTF-8 characters.
    void write(std::string_view text);
    /// Leaves nothing in a buffer. More may be written afterwards.
    void endContent();
    bool isWhole() const { return state_ == State::Whole; }
    /// A path with the same ending by which that can be read before the commit. Throws RunError.
    std::string contentSoFar();

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return isInPlace_ ? "" : name_; }
    void prepare() override;
    void commit() override;

private:
    enum class State : uint8_t { Empty, Open, Whole };

    NewFolders folders_;
    std::string name_;
    std::string encoding_;
    bool isInPlace_;
    std::unique_ptr<Transcoder> transcoder_;
    std::unique_ptr<WritableFile> file_;
    std::unique_ptr<Compressor> compressor_;
    unsigned threads_ = 1;
    State state_ = State::Empty;
    std::unique_ptr<QTemporaryDir> links_;
};

}
