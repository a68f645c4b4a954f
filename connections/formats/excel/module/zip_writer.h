#pragma once

#include "connections/formats/excel/module/zip_archive.h"
#include "connections/storage/output_file.h"
#include "runtime/os/temporary_file.h"

namespace rowflow {

/// Larger parts need Zip64, which Excel reads only in part.
inline constexpr uint64_t mostWrittenBytes = uint64_t{4000} << 20;

/// What a Deflater has given.
struct DeflatedBody {
    TemporaryFile file;
    ContentSum sum;
};

/// The content of a part that is too large for memory.
struct LargePart {
    std::string head;
    DeflatedBody body;
    std::string tail;
};

/// libzip would compress on one thread, and seek in what may be a pipe. With every size known beforehand, a
/// part needs only two headers. The methods throw RunError.
class ZipWriter {
public:
    /// `name` is for messages.
    ZipWriter(OutputFile& file, std::string name) : file_(file), name_(std::move(name)) {}

    void add(const std::string& part, std::string_view content);
    /// A short tail is not compressed, so that `ZipArchive::storedEndOf` finds it.
    void add(const std::string& part, const LargePart& content);
    /// Without unpacking it.
    void copy(const std::string& part, const ZipArchive& from);
    void finish();

private:
    void startPart(const std::string& part, const ContentSum& content, uint64_t packedSize, bool isDeflated);
    void write(std::string_view bytes);

    OutputFile& file_;
    std::string name_;
    /// The archive's list of its parts.
    std::string directory_;
    size_t parts_ = 0;
    uint64_t written_ = 0;
};

}
