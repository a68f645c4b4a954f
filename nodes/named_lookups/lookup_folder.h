#pragma once

#include "runtime/values/json.h"

#include <filesystem>
#include <map>
#include <optional>

namespace rowflow {

/// 32 hexadecimal digits that stand for the text.
std::string contentDigest(std::string_view text);

/// Lookups on disk, for a server's state and a flow's snapshot: index.json, and beside it the texts that it
/// names, each in DIGEST.json. Replacing the index is the only step that changes what is stored, so a
/// process may be killed at any time. Only the owner can read the folder.
class LookupFolder {
public:
    static constexpr int format = 1;

    /// The index was written by a later version of Rowflow.
    class NewerFormat : public RunError {
    public:
        using RunError::RunError;
    };

    explicit LookupFolder(std::filesystem::path path) : path_(std::move(path)) {}
    ~LookupFolder();
    LookupFolder(const LookupFolder&) = delete;
    LookupFolder& operator=(const LookupFolder&) = delete;

    /// Null where there is none yet. Throws RunError.
    Json readIndex() const;
    bool hasText(const std::string& digest) const;
    /// Nothing where it is missing or damaged.
    std::optional<std::string> readText(const std::string& digest) const;

    /// Makes the folder if need be, and keeps other processes from saving until this object ends. Without
    /// `wait`, gives false if one has it. Throws RunError.
    bool lock(bool wait);

    /// After `lock`. `texts` has every digest that the index names; a text that is stored already may be left
    /// empty. All others are removed. Throws RunError, and then the old index still holds.
    void save(Json index, const std::map<std::string, std::string_view>& texts) const;
    /// So that the next `save` writes a damaged text anew.
    void discard(const std::string& digest) const;

private:
    std::filesystem::path fileOf(const std::string& name) const { return path_ / (name + ".json"); }
    void write(const std::string& name, std::string_view text) const;

    std::filesystem::path path_;
    int descriptor_ = -1;
};

}
