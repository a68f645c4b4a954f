#pragma once

#include "connections/storage/input_file.h"

struct zip;

namespace rowflow {

/// Throws the RunError for a workbook that breaks the rules of its format.
[[noreturn]] void failAsDamagedWorkbook(const std::string& name, std::string_view how);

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

private:
    std::shared_ptr<const InputFile> file_;
    std::unique_ptr<zip, void (*)(zip*)> archive_;
    /// By their names in the form that `has` compares.
    std::map<std::string, uint64_t> entries_;
};

}
