#pragma once

#include "connections/storage/transcoder.h"
#include "runtime/os/descriptor.h"
#include "runtime/run/run_context.h"

namespace rowflow {

class Compressor;
class StagedFile;

/// A file that takes the place of the old one when the run commits, and leaves no trace otherwise.
/// Standard output ("-"), pipes and devices are written in place.
class OutputFile : public Change {
public:
    /// The name may ask for compression, which then uses `threads`. Throws RunError.
    explicit OutputFile(const std::string& path, const std::string& encoding = "UTF-8", unsigned threads = 1);
    ~OutputFile() override;

    /// Throws RunError if the file could plainly not be written. Changes nothing.
    static void check(const std::string& path);
    static bool isWrittenInPlace(const std::string& path);
    /// The open descriptor that a path such as "-", /dev/stderr or /dev/fd/3 stands for.
    static std::optional<int> descriptorNamed(const std::string& path);

    /// Whole UTF-8 characters.
    void write(std::string_view text);

    Kind kind() const override { return Kind::File; }
    std::string target() const override { return staged_ ? name_ : ""; }
    void prepare() override;
    void commit() override;

private:
    void store(std::string_view bytes);

    std::string name_;
    std::string encoding_;
    std::unique_ptr<Transcoder> transcoder_;
    /// One of these two.
    std::unique_ptr<StagedFile> staged_;
    Descriptor inPlace_;
    std::unique_ptr<Compressor> compressor_;
};

}
