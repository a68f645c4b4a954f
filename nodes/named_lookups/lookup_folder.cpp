#include "nodes/named_lookups/lookup_folder.h"

#include <QFile>
#include <QSaveFile>
#include <xxhash.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace rowflow {
namespace {

constexpr const char* indexName = "index";

std::optional<std::string> wholeFile(const std::filesystem::path& path) {
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        return std::nullopt;
    std::string text(file.size(), '\0');
    if (file.read(text.data(), std::ssize(text)) != std::ssize(text))
        return std::nullopt;
    return text;
}

}

std::string contentDigest(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

LookupFolder::~LookupFolder() {
    if (descriptor_ >= 0)
        ::close(descriptor_);
}

Json LookupFolder::readIndex() const {
    const std::filesystem::path path = fileOf(indexName);
    if (std::error_code unreadable; !std::filesystem::exists(path, unreadable))
        return {};
    Json index;
    try {
        index = Json::parse(wholeFile(path).value_or(""));
    } catch (const JsonSyntaxError&) {
        // Refused below, as it has no format.
    }
    if (index["format"].toInt() > format)
        throw NewerFormat(
            "{} was written by a newer Rowflow. Upgrade Rowflow, or choose another --state-dir.",
            path.string());
    if (index["format"].toInt() != format)
        throw RunError("{} is damaged or cannot be read. Restore it, or remove its folder to start afresh.",
                       path.string());
    return index;
}

bool LookupFolder::hasText(const std::string& digest) const {
    std::error_code unreadable;
    return std::filesystem::exists(fileOf(digest), unreadable);
}

std::optional<std::string> LookupFolder::readText(const std::string& digest) const {
    std::optional<std::string> text = wholeFile(fileOf(digest));
    if (text && contentDigest(*text) != digest)
        text.reset();
    return text;
}

bool LookupFolder::lock(bool wait) {
    std::error_code reportedBelow;
    if (std::filesystem::create_directories(path_.parent_path(), reportedBelow))
        std::filesystem::permissions(path_.parent_path(), std::filesystem::perms::owner_all, reportedBelow);
    if (::mkdir(path_.c_str(), 0700) == 0 || errno == EEXIST)
        descriptor_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0 || ::fchmod(descriptor_, 0700) != 0)
        throw RunError("cannot use the folder {}: {}. Choose another --state-dir.", path_.string(),
                       std::strerror(errno));
    return ::flock(descriptor_, LOCK_EX | (wait ? 0 : LOCK_NB)) == 0;
}

void LookupFolder::write(const std::string& name, std::string_view text) const {
    QSaveFile file(QFile::decodeName(fileOf(name).c_str()));
    if (!file.open(QIODevice::WriteOnly) || !file.setPermissions(QFile::ReadOwner | QFile::WriteOwner) ||
        file.write(text.data(), std::ssize(text)) != std::ssize(text) || !file.commit())
        throw RunError("cannot write in {}: {}. Check the disk and its free space.", path_.string(),
                       file.errorString().toStdString());
}

void LookupFolder::save(Json index, const std::map<std::string, std::string_view>& texts) const {
    for (const auto& [digest, text] : texts) {
        if (!text.empty() && !hasText(digest))
            write(digest, text);
    }
    // The folder's own entries must reach the disk in this order too.
    ::fsync(descriptor_);
    index.members().insert(index.members().begin(), {"format", format});
    write(indexName, index.pretty());
    ::fsync(descriptor_);
    std::error_code leftForNextTime;
    for (const auto& file : std::filesystem::directory_iterator(path_, leftForNextTime)) {
        const std::string name = file.path().stem();
        if (file.path() != fileOf(name) || (name != indexName && !texts.contains(name)))
            std::filesystem::remove(file.path(), leftForNextTime);
    }
}

void LookupFolder::discard(const std::string& digest) const {
    std::error_code absent;
    std::filesystem::remove(fileOf(digest), absent);
}

}
