#pragma once

#include "runtime/run/fingerprint.h"

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace rowflow {

/// What bindings and previews have found out, so that the next need not. Past its size, the least recently
/// used results leave. Any thread may use it, and so the results too. A result that refers to the cache must
/// do so weakly.
class ResultCache {
public:
    /// What a result counts for at least, which bounds their number.
    static constexpr size_t leastBytes = 16 << 10;
    /// For a result that holds a file or a socket open.
    static constexpr size_t bytesOfHandle = 4 << 20;

    explicit ResultCache(size_t mostBytes = size_t{512} << 20) : mostBytes_(mostBytes) {}

    /// The result under `key`, which `create` makes if there is none. Other threads that want it meanwhile
    /// wait. A failure is not kept.
    template <class T, class Create>
    std::shared_ptr<T> get(const Fingerprint& key, Create create, size_t bytes = 0) {
        return std::static_pointer_cast<T>(getUntyped(key, create, bytes));
    }

    /// Null if there is none.
    template <class T>
    std::shared_ptr<T> find(const Fingerprint& key) {
        return std::static_pointer_cast<T>(findUntyped(key));
    }

    void put(const Fingerprint& key, std::shared_ptr<void> result, size_t bytes = 0);
    /// For a result that has grown.
    void resize(const Fingerprint& key, size_t bytes);
    void remove(const Fingerprint& key);
    void clear();

private:
    struct Entry {
        Fingerprint key;
        std::shared_ptr<void> result;
        size_t bytes;
    };
    using Entries = std::list<Entry>;

    std::shared_ptr<void> getUntyped(const Fingerprint& key,
                                     const std::function<std::shared_ptr<void>()>& create, size_t bytes);
    std::shared_ptr<void> findUntyped(const Fingerprint& key);
    void drop(const Fingerprint& key, Entries& dropped);
    void setBytes(Entries::iterator entry, size_t bytes, Entries& dropped);

    const size_t mostBytes_;
    std::mutex mutex_;
    /// The most recently used first.
    Entries entries_;
    std::map<Fingerprint, Entries::iterator> index_;
    size_t bytes_ = 0;
    /// Held by the thread that is making the result.
    std::map<Fingerprint, std::weak_ptr<std::mutex>> makers_;
};

}
