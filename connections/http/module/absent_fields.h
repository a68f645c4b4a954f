#pragma once

#include "connections/http/module/json_reply.h"

#include <mutex>
#include <set>

namespace rowflow {

/// Finds the wanted fields that no record of an API has, which are probably mistyped. Any thread may use it.
class AbsentFields {
public:
    explicit AbsentFields(const std::vector<std::string>& fields) : absent_(fields.begin(), fields.end()) {}

    void see(const std::vector<JsonToken>& records);
    /// A sentence for each. None before the first record.
    std::vector<std::string> warnings(const std::string& title) const;

private:
    void collectPaths(const JsonToken& value, const std::string& path, int depth);

    mutable std::mutex mutex_;
    std::set<std::string> absent_;
    size_t recordsSeen_ = 0;
    /// What the first records have instead.
    std::set<std::string> paths_;
};

}
