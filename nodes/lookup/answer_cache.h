#pragma once

#include "nodes/lookup/answer.h"
#include "nodes/matching/key_matcher.h"

#include <condition_variable>
#include <list>

namespace rowflow {

/// The answers that a Lookup has had in this run, hits and misses alike. Any thread may use it.
class AnswerCache {
public:
    using Source = std::function<Answers(const Keys&)>;

    /// Past `capacity` answers, unless that is 0, the least recently used leave.
    explicit AnswerCache(size_t capacity) : capacity_(capacity) {}

    /// Asks `source` for the keys that are not here and that no other thread is asking for, and waits for
    /// the rest. The keys are distinct, and none is NULL.
    Answers find(const Keys& keys, const Source& source);

private:
    struct Entry {
        /// The key, then the answer.
        std::string bytes;
        size_t keySize;
        std::string_view key() const { return std::string_view(bytes).substr(0, keySize); }
    };

    struct KeyHash {
        using is_avalanching = void;
        size_t operator()(std::string_view key) const { return hashKey(key); }
    };

    void publish(const Keys& asked, const Column* answers);

    size_t capacity_;
    std::mutex mutex_;
    std::condition_variable published_;
    /// The most recently used first.
    std::list<Entry> entries_;
    /// A key that is being asked for has the list's end.
    boost::unordered_flat_map<std::string_view, std::list<Entry>::iterator, KeyHash> index_;
};

/// Calls `source` with each key once and none that is NULL, and gives its answers for all the rows.
Answers findDistinct(const Keys& keys, const AnswerCache::Source& source);

}
