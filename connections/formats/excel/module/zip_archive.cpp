#include "connections/formats/excel/module/zip_archive.h"

#include "connections/storage/compression.h"
#include "runtime/text/ascii.h"

#include <zip.h>

namespace rowflow {
namespace {

using namespace std::string_view_literals;

/// The bytes of a part as libzip gives them.
class StoredPart : public ByteReader {
public:
    StoredPart(zip_file_t* part, std::string archiveName)
        : part_(part, zip_fclose), archiveName_(std::move(archiveName)) {}

    size_t read(char* into, size_t size) override {
        size_t done = 0;
        for (zip_int64_t count = 1; count > 0 && done < size; done += count) {
            count = zip_fread(part_.get(), into + done, size - done);
            if (count < 0)
                failAsDamagedWorkbook(archiveName_, zip_file_strerror(part_.get()));
        }
        return done;
    }

    std::optional<double> progress() const override { return std::nullopt; }

private:
    std::unique_ptr<zip_file_t, decltype(&zip_fclose)> part_;
    std::string archiveName_;
};

/// Holds a part to the size that the archive declares, which is the one that the limits were checked on.
class SizedPart : public ByteReader {
public:
    SizedPart(std::unique_ptr<ByteReader> content, uint64_t size, std::string archiveName)
        : content_(std::move(content)), size_(size), archiveName_(std::move(archiveName)) {}

    size_t read(char* into, size_t size) override {
        const size_t count = content_->read(into, size);
        done_ += count;
        if (done_ > size_)
            failAsDamagedWorkbook(archiveName_, "a part is larger than it says");
        return count;
    }

    std::optional<double> progress() const override {
        return size_ == 0 ? 1 : static_cast<double>(done_) / static_cast<double>(size_);
    }

private:
    std::unique_ptr<ByteReader> content_;
    uint64_t size_;
    std::string archiveName_;
    uint64_t done_ = 0;
};

bool holds(const InputFile& file, std::string_view wanted) {
    const std::unique_ptr<ByteReader> reader = file.preview();
    constexpr size_t step = 1 << 20;
    std::string window(wanted.size() + step, '\0');
    for (size_t count = step; count == step;) {
        std::copy_n(window.data() + step, wanted.size(), window.data());
        count = reader->read(window.data() + wanted.size(), step);
        if (std::string_view(window).substr(0, wanted.size() + count).find(wanted) != std::string_view::npos)
            return true;
    }
    return false;
}

std::string startOf(const InputFile& file) {
    std::string start(8, '\0');
    start.resize(file.preview()->read(start.data(), start.size()));
    return start;
}

[[noreturn]] void failAsNoArchive(const InputFile& file) {
    const std::string start = startOf(file);
    if (start.starts_with("\xD0\xCF\x11\xE0")) {
        if (holds(file, "E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e"sv))
            throw RunError("{} is encrypted. Open it in Excel and save a copy without a password.",
                           file.name());
        throw RunError("{} is in the old .xls format. Open it and save it as .xlsx.", file.name());
    }
    if (start.starts_with("PK") && compressionOf(file.name()) == Compression::None)
        failAsDamagedWorkbook(file.name(), "its list of parts cannot be read, so it may have been cut short");
    throw RunError("{} is {}. Open it and save it as .xlsx, or if it is text, read it with readCsv.",
                   file.name(),
                   start.empty()                          ? "empty"
                   : start.find('<') != std::string::npos ? "a web page or XML, and not an .xlsx workbook"
                                                          : "not an .xlsx workbook");
}

}

std::string lastStoredBlockHeader(size_t size) {
    return '\1' + littleEndian(size, 2) + littleEndian(~size, 2);
}

std::string partKey(std::string_view name) {
    std::string key = lowerAscii(name);
    std::ranges::replace(key, '\\', '/');
    return key.erase(0, key.find_first_not_of('/'));
}

void failAsDamagedWorkbook(const std::string& name, std::string_view how) {
    throw RunError("{} is damaged: {}. Open it and save it again, or fetch it again.", name, how);
}

ZipArchive::ZipArchive(std::shared_ptr<const InputFile> file)
    : file_(std::move(file)),
      archive_(zip_open(file_->seekablePath().c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_ || zip_get_num_entries(archive_.get(), 0) == 0)
        failAsNoArchive(*file_);
    for (zip_int64_t entry = 0; entry < zip_get_num_entries(archive_.get(), 0); ++entry) {
        if (const char* part = zip_get_name(archive_.get(), entry, 0))
            entries_.emplace(partKey(part), entry);
    }
}

bool ZipArchive::has(const std::string& part) const {
    return entries_.contains(partKey(part));
}

std::unique_ptr<ByteReader> ZipArchive::open(const std::string& part, uint64_t mostBytes) const {
    // Real sheets pack about ten to one.
    constexpr uint64_t mostRatio = 200;
    constexpr uint64_t harmlessBytes = 64 << 20;
    const zip_stat_t entry = entryOf(part);
    if (entry.size > mostBytes)
        throw RunError("{} is too large: its part {} would unpack to more than {} MB. Save the data as CSV.",
                       name(), part, mostBytes >> 20);
    if (entry.size > harmlessBytes &&
        entry.size / mostRatio >
            std::min<uint64_t>(entry.comp_size, std::filesystem::file_size(file_->seekablePath())))
        throw RunError(
            "{} is refused: its part {} would unpack to {} MB, more than {} times its size. If you "
            "trust it, open it and save it again.",
            name(), part, entry.size >> 20, mostRatio);

    // ISA-L inflates several times as fast as libzip does.
    const bool isDeflated = entry.comp_method == ZIP_CM_DEFLATE && entry.encryption_method == ZIP_EM_NONE;
    std::unique_ptr<ByteReader> content = openEntry(entry.index, isDeflated);
    if (isDeflated)
        content = inflated(std::move(content), entry.crc, name());
    return std::make_unique<SizedPart>(std::move(content), entry.size, name());
}

std::string ZipArchive::contentOf(const std::string& part) const {
    constexpr uint64_t mostBytes = 64 << 20;
    const std::unique_ptr<ByteReader> reader = open(part, mostBytes);
    std::string content;
    std::string step(1 << 16, '\0');
    for (size_t count = step.size(); count == step.size(); content.append(step, 0, count))
        count = reader->read(step.data(), step.size());
    return content;
}

std::vector<std::string> ZipArchive::parts() const {
    std::map<uint64_t, std::string> byIndex;
    for (const auto& [key, index] : entries_)
        byIndex[index] = zip_get_name(archive_.get(), index, 0);
    std::vector<std::string> names;
    names.reserve(byIndex.size());
    for (auto& [index, part] : byIndex)
        names.push_back(std::move(part));
    return names;
}

ZipArchive::Packed ZipArchive::openPacked(const std::string& part) const {
    const zip_stat_t entry = entryOf(part);
    const bool isDeflated = entry.comp_method == ZIP_CM_DEFLATE;
    if (entry.encryption_method != ZIP_EM_NONE || (!isDeflated && entry.comp_method != ZIP_CM_STORE))
        failAsDamagedWorkbook(name(),
                              fmt::format("its part {} is packed in a way that Excel does not read", part));
    return {openEntry(entry.index, true), entry.comp_size, {entry.crc, entry.size}, isDeflated};
}

std::string ZipArchive::storedEndOf(const std::string& part) const {
    const size_t headerSize = lastStoredBlockHeader(0).size();
    const Packed packed = openPacked(part);
    std::string end(std::min<uint64_t>(packed.size, headerSize + mostStoredBlockBytes), '\0');
    for (uint64_t left = packed.size - end.size(), count = 1; left > 0 && count > 0; left -= count)
        count = packed.bytes->read(end.data(), std::min<uint64_t>(left, end.size()));
    end.resize(packed.bytes->read(end.data(), end.size()));
    for (size_t at = 0; packed.isDeflated && at + headerSize <= end.size(); ++at) {
        if (end[at] == '\1' &&
            end.compare(at, headerSize, lastStoredBlockHeader(end.size() - at - headerSize)) == 0)
            return end.substr(at + headerSize);
    }
    return {};
}

zip_stat_t ZipArchive::entryOf(const std::string& part) const {
    zip_stat_t entry;
    if (!has(part) || zip_stat_index(archive_.get(), entries_.at(partKey(part)), 0, &entry) != 0)
        failAsDamagedWorkbook(name(), "it lacks its part " + part);
    return entry;
}

std::unique_ptr<ByteReader> ZipArchive::openEntry(uint64_t index, bool staysPacked) const {
    zip_file_t* stored = zip_fopen_index(archive_.get(), index, staysPacked ? ZIP_FL_COMPRESSED : 0);
    if (!stored)
        failAsDamagedWorkbook(name(), zip_strerror(archive_.get()));
    return std::make_unique<StoredPart>(stored, name());
}

}
