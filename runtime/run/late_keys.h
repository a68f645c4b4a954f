#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace rowflow {

/// The keys of a stream's records that its first rows lacked, and that are therefore not columns. They go
/// beside the rows, by row number, until the next checkpoint. Any thread may use it.
class LateKeys {
public:
    struct Key {
        std::string name;
        /// As compact JSON.
        std::string value;
    };

    bool empty() const { return empty_; }

    void add(uint64_t rowNumber, Key key) {
        const std::lock_guard lock(mutex_);
        byRow_[rowNumber].push_back(std::move(key));
        empty_ = false;
    }

    /// Null where the row has none.
    const std::vector<Key>* of(uint64_t rowNumber) const {
        const std::lock_guard lock(mutex_);
        const auto found = byRow_.find(rowNumber);
        return found == byRow_.end() ? nullptr : &found->second;
    }

    /// Only while no rows are under way.
    void clear() {
        byRow_.clear();
        empty_ = true;
    }

private:
    mutable std::mutex mutex_;
    std::map<uint64_t, std::vector<Key>> byRow_;
    std::atomic<bool> empty_ = true;
};

}
