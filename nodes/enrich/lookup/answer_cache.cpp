#include "nodes/enrich/lookup/answer_cache.h"

#include <boost/unordered/unordered_flat_set.hpp>

namespace rowflow {

Answers AnswerCache::find(const Keys& keys, const Source& source) {
    Answers answers = makeAnswers(keys.hashes.size());
    const std::string_view* bytes = keys.bytes->texts();
    RowList open = allRows(keys.hashes.size());
    std::unique_lock lock(mutex_);
    while (!open.empty()) {
        removeExpired();
        RowList mine;
        RowList others;
        for (const uint32_t row : open) {
            const auto [found, isNew] = index_.try_emplace(bytes[row], entries_.end());
            if (found->second == entries_.end())
                (isNew ? mine : others).push_back(row);
            else
                use(found->second, *answers, row);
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
        for (const uint32_t row : mine)
            index_.erase(bytes[row]);
        published_.notify_all();
        if (failure)
            std::rethrow_exception(failure);
        add(asked, *fetched);
    }
    return answers;
}

RowList AnswerCache::recall(const Keys& keys, Column& answers) {
    const std::lock_guard lock(mutex_);
    removeExpired();
    RowList unknown;
    for (uint32_t row = 0; row < answers.size(); ++row) {
        const auto found = index_.find(keys.bytes->texts()[row]);
        if (found == index_.end() || found->second == entries_.end())
            unknown.push_back(row);
        else
            use(found->second, answers, row);
    }
    return unknown;
}

void AnswerCache::remember(const Keys& keys, const Column& answers) {
    const std::lock_guard lock(mutex_);
    add(keys, answers);
}

void AnswerCache::use(Entries::iterator entry, Column& answers, size_t row) {
    answers.texts()[row] = entry->large ? entry->answer() : answers.keepText(entry->answer());
    if (entry->large)
        answers.hold(entry->large);
    if (capacity_ > 0 || isShort_)
        entries_.splice(entries_.begin(), entries_, entry);
}

void AnswerCache::add(const Keys& keys, const Column& answers) {
    constexpr size_t largestCopiedAnswer = 1024;
    removeExpired();
    const Clock::time_point now = Clock::now();
    for (size_t row = 0; row < answers.size(); ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        const std::string_view answer = answers.texts()[row];
        const bool isLarge = answer.size() > largestCopiedAnswer;
        // One that would push out most others is not worth keeping.
        if (isUnanswered(answer) || (isLarge && share_ && answer.size() > (bytes_ + share_->room()) / 4))
            continue;
        Entry& entry = entries_.emplace_front(Entry{{}, key.size()});
        entry.bytes.reserve(key.size() + (isLarge ? 0 : answer.size()));
        entry.bytes.append(key).append(isLarge ? "" : answer);
        if (isLarge) {
            std::string padded(answer.size() + textPadding, '\0');
            std::ranges::copy(answer, padded.begin());
            entry.large = std::make_shared<const std::string>(std::move(padded));
        }
        if (!index_.emplace(entry.key(), entries_.begin()).second) {
            entries_.pop_front();
            continue;
        }
        if (std::list<Expiry>& expiries = expiries_[entry.kind()]; ttls_[entry.kind()] < FetchPolicy::forEver)
            entry.expiry = expiries.insert(expiries.end(), {now + ttls_[entry.kind()], entries_.begin()});
        bytes_ += entry.memory();
        if (capacity_ > 0 && entries_.size() > capacity_)
            remove(std::prev(entries_.end()));
        if (isLarge)
            fitBudget();
    }
    fitBudget();
}

void AnswerCache::clear() {
    const std::lock_guard lock(mutex_);
    while (!entries_.empty())
        remove(entries_.begin());
    index_.rehash(0);
    fitBudget();
}

void AnswerCache::fitBudget() {
    constexpr size_t leastBytes = 64 << 10;
    while (share_ && !share_->resize(bytes_) && bytes_ > leastBytes) {
        remove(std::prev(entries_.end()));
        isShort_ = true;
    }
}

void AnswerCache::remove(Entries::iterator entry) {
    if (ttls_[entry->kind()] < FetchPolicy::forEver)
        expiries_[entry->kind()].erase(entry->expiry);
    bytes_ -= entry->memory();
    index_.erase(entry->key());
    entries_.erase(entry);
}

void AnswerCache::removeExpired() {
    const Clock::time_point now = Clock::now();
    for (const std::list<Expiry>& expiries : expiries_) {
        while (!expiries.empty() && expiries.front().at <= now)
            remove(expiries.front().entry);
    }
}

DistinctRows distinctRows(const Keys& keys) {
    const std::string_view* bytes = keys.bytes->texts();
    const auto hash = [&](uint32_t row) { return keys.hashes[row]; };
    const auto equal = [&](uint32_t a, uint32_t b) { return bytes[a] == bytes[b]; };
    boost::unordered_flat_set<uint32_t, decltype(hash), decltype(equal)> seen(keys.hashes.size(), hash,
                                                                              equal);
    DistinctRows distinct{{}, RowList(keys.hashes.size(), noRow)};
    for (uint32_t row = 0; row < keys.hashes.size(); ++row) {
        if (keys.bytes->isNull(row))
            continue;
        const auto [first, isNew] = seen.insert(row);
        distinct.positions[row] =
            isNew ? static_cast<uint32_t>(distinct.rows.size()) : distinct.positions[*first];
        if (isNew)
            distinct.rows.push_back(row);
    }
    return distinct;
}

Answers answersByDistinctKey(const Keys& keys, AnswerCache* cache, const AnswerCache::Source& source) {
    const DistinctRows distinct = distinctRows(keys);
    const Keys wanted = keys.taken(distinct.rows);
    return take(*(cache ? cache->find(wanted, source) : source(wanted)), distinct.positions);
}

}
