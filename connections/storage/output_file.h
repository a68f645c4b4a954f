#pragma once

#include "connections/storage/storage.h"
#include "connections/storage/transcoder.h"

namespace rowflow {

class Compressor;

/// A file that takes the place of the old one when the run commits, and leaves no trace otherwise.
/// Standard output ("-"), pipes and devices are written in place.
class OutputFile : public Change {
public:
    /// The name may ask for compression, which then uses `threads`. Throws RunError.
    explicit OutputFile(const std::string& path, const std::string& encoding = "UTF-8", unsigned threads = 1);
    ~OutputFile() override;

    /// Throws RunError if the file could plainly not be written. Changes nothing.
    static void check(const std::string& path) { storageOf(path).checkWritable(path); }
    static bool isWrittenInPlace(const std::string& path) { return storageOf(path).isWrittenInPlace(path); }

    /// Whole UTF-8 characters.
    void write(std::string_view text);

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return isInPlace_ ? "" : name_; }
    void prepare() override;
    void commit() override;

private:
    std::string name_;
    std::string encoding_;
    bool isInPlace_;
    std::unique_ptr<Transcoder> transcoder_;
    std::unique_ptr<WritableFile> file_;
    std::unique_ptr<Compressor> compressor_;
};

}
