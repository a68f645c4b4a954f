#include "runtime/run/result_cache.h"

// Results that leave are destroyed after the lock is released, since that may take long or use the cache.

namespace rowflow {

std::shared_ptr<void> ResultCache::getUntyped(const Fingerprint& key,
                                              const std::function<std::shared_ptr<void>()>& create,
                                              size_t bytes) {
    std::shared_ptr<std::mutex> maker;
    {
        const std::lock_guard lock(mutex_);
        std::erase_if(makers_, [](const auto& other) { return other.second.expired(); });
        if (!(maker = makers_[key].lock()))
            makers_[key] = maker = std::make_shared<std::mutex>();
    }
    const std::lock_guard making(*maker);
    std::shared_ptr<void> result = findUntyped(key);
    if (!result)
        put(key, result = create(), bytes);
    return result;
}

std::shared_ptr<void> ResultCache::findUntyped(const Fingerprint& key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end())
        return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->result;
}

void ResultCache::put(const Fingerprint& key, std::shared_ptr<void> result, size_t bytes) {
    Entries dropped;
    const std::lock_guard lock(mutex_);
    drop(key, dropped);
    entries_.push_front({key, std::move(result), 0});
    setBytes(index_[key] = entries_.begin(), bytes, dropped);
}

void ResultCache::resize(const Fingerprint& key, size_t bytes) {
    Entries dropped;
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end())
        setBytes(found->second, bytes, dropped);
}

void ResultCache::remove(const Fingerprint& key) {
    Entries dropped;
    const std::lock_guard lock(mutex_);
    drop(key, dropped);
}

void ResultCache::clear() {
    Entries dropped;
    const std::lock_guard lock(mutex_);
    dropped.swap(entries_);
    index_.clear();
    bytes_ = 0;
}

void ResultCache::drop(const Fingerprint& key, Entries& dropped) {
    if (const auto found = index_.extract(key)) {
        bytes_ -= found.mapped()->bytes;
        dropped.splice(dropped.end(), entries_, found.mapped());
    }
}

void ResultCache::setBytes(Entries::iterator entry, size_t bytes, Entries& dropped) {
    bytes_ -= entry->bytes;
    entry->bytes = std::max(bytes, leastBytes);
    bytes_ += entry->bytes;
    // One that can never fit must not push out all the others first.
    if (entry->bytes > mostBytes_)
        drop(entry->key, dropped);
    while (bytes_ > mostBytes_)
        drop(entries_.back().key, dropped);
}

}
