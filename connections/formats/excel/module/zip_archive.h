#pragma once

#include "connections/storage/compressor.h"
#include "connections/storage/input_file.h"

struct zip;
struct zip_stat;

namespace rowflow {

/// Throws the RunError for a workbook that breaks the rules of its format.
[[noreturn]] void failAsDamagedWorkbook(const std::string& name, std::string_view how);

inline constexpr size_t mostStoredBlockBytes = 0xFFFF;
/// What stands before the content of a deflate stream's last block, if that is stored as it is.
std::string lastStoredBlockHeader(size_t size);

/// The same for all spellings of a part's name.
std::string partKey(std::string_view name);

/// The parts of a workbook. One thread at a time may use it and its readers.
class ZipArchive {
public:
    /// Throws RunError, which says what the file is instead if it is no zip archive.
    explicit ZipArchive(std::shared_ptr<const InputFile> file);

    const std::string& name() const { return file_->name(); }

    /// Names match in any letter case, and with a backslash for a slash.
    bool has(const std::string& part) const;

    /// The reader does not outlive the archive. Throws RunError, also if the part is too large.
    std::unique_ptr<ByteReader> open(const std::string& part, uint64_t mostBytes) const;
    /// The whole of a part that is small enough to be held in memory.
    std::string contentOf(const std::string& part) const;

    /// In the archive's order and spelling.
    std::vector<std::string> parts() const;

    /// A part as the archive holds it.
    struct Packed {
        std::unique_ptr<ByteReader> bytes;
        uint64_t size;
        ContentSum content;
        bool isDeflated;
    };

    /// Throws RunError for a way of packing that workbooks do not use.
    Packed openPacked(const std::string& part) const;
    /// The end of a deflated part, if its last block is stored as it is. Finding it inflates nothing.
    std::string storedEndOf(const std::string& part) const;

private:
    struct zip_stat entryOf(const std::string& part) const;
    std::unique_ptr<ByteReader> openEntry(uint64_t index, bool staysPacked) const;

    std::shared_ptr<const InputFile> file_;
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    /// By their names in the form that `has` compares.
    std::map<std::string, uint64_t> entries_;
};

}
