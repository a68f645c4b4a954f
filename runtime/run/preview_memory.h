#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace rowflow {

/// What the previews of one editor remember, so that none repeats a request that an earlier one made.
/// Any thread may use it.
class PreviewMemory {
public:
    /// The object under `key`, which `create` makes the first time. It must be safe for many threads.
    template <class T, class Create>
    std::shared_ptr<T> get(const std::string& key, Create create) {
        const std::lock_guard lock(mutex_);
        std::shared_ptr<void>& object = objects_[key];
        if (!object)
            object = create();
        return std::static_pointer_cast<T>(object);
    }

private:
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<void>> objects_;
};

}
