#pragma once

#include "runtime/lookups/lookup_map.h"

#include <functional>
#include <mutex>
#include <stop_token>

namespace rowflow {

/// The content of a named lookup that a streaming run keeps current. Any thread may use it.
class LiveLookup {
public:
    using Publish = std::function<void(LookupMapPtr)>;
    /// Publishes each new content until it is told to stop. Throws an Error if it cannot go on.
    using Follow = std::function<void(const Publish&, const std::stop_token&)>;

    LiveLookup(LookupMapPtr first, Follow follow) : follow(std::move(follow)), current_(std::move(first)) {}

    const Follow follow;

    LookupMapPtr current() const {
        const std::lock_guard lock(mutex_);
        return current_;
    }

    void replace(LookupMapPtr map) {
        const std::lock_guard lock(mutex_);
        current_.swap(map);
    }

private:
    mutable std::mutex mutex_;
    LookupMapPtr current_;
};

}
