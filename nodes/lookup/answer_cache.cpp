#include "nodes/lookup/answer_cache.h"

#include <boost/unordered/unordered_flat_set.hpp>

namespace rowflow {

Answers AnswerCache::find(const Keys& keys, const Source& source) {
    Answers answers = makeAnswers(keys.hashes.size());
    const std::string_view* bytes = keys.bytes->texts();
    RowList open = allRows(keys.hashes.size());
    std::unique_lock lock(mutex_);
    while (!open.empty()) {
        RowList mine;
        RowList others;
        for (const uint32_t row : open) {
            const auto [found, isNew] = index_.try_emplace(bytes[row], entries_.end());
            if (found->second == entries_.end()) {
                (isNew ? mine : others).push_back(row);
                continue;
            }
            answers->setText(row, std::string_view(found->second->bytes).substr(found->second->keySize));
            if (capacity_ > 0)
                entries_.splice(entries_.begin(), entries_, found->second);
        }
        open = std::move(others);
        if (mine.empty()) {
            if (!open.empty())
                published_.wait(lock);
            continue;
        }

        // A thread never waits while others wait for it: it answers for its own keys first.
        const Keys asked = keys.taken(mine);
        lock.unlock();
        Answers fetched;
        std::exception_ptr failure;
        try {
            fetched = source(asked);
            scatter(*answers, *fetched, mine);
        } catch (...) {
            failure = std::current_exception();
        }
        lock.lock();
        publish(asked, failure ? nullptr : fetched.get());
        if (failure)
            std::rethrow_exception(failure);
    }
    return answers;
}

/// Without answers it only gives up the keys, since a failure is never cached.
void AnswerCache::publish(const Keys& asked, const Column* answers) {
    const std::span keys(asked.bytes->texts(), asked.hashes.size());
    for (const std::string_view key : keys)
        index_.erase(key);
    published_.notify_all();
    for (size_t row = 0; answers && row < keys.size(); ++row) {
        entries_.push_front({std::string(keys[row]).append(answers->texts()[row]), keys[row].size()});
        index_.emplace(entries_.front().key(), entries_.begin());
        if (capacity_ > 0 && entries_.size() > capacity_) {
            index_.erase(entries_.back().key());
            entries_.pop_back();
        }
    }
}

Answers findDistinct(const Keys& keys, const AnswerCache::Source& source) {
    const std::string_view* bytes = keys.bytes->texts();
    const auto hash = [&](uint32_t row) { return keys.hashes[row]; };
    const auto equal = [&](uint32_t a, uint32_t b) { return bytes[a] == bytes[b]; };
    boost::unordered_flat_set<uint32_t, decltype(hash), decltype(equal)> seen(keys.hashes.size(), hash,
                                                                              equal);
    RowList distinct;
    RowList positions(keys.hashes.size(), noRow);
    for (uint32_t row = 0; row < positions.size(); ++row) {
        if (keys.bytes->isNull(row))
            continue;
        const auto [first, isNew] = seen.insert(row);
        positions[row] = isNew ? static_cast<uint32_t>(distinct.size()) : positions[*first];
        if (isNew)
            distinct.push_back(row);
    }
    return distinct.empty() ? makeAnswers(positions.size()) : take(*source(keys.taken(distinct)), positions);
}

}
