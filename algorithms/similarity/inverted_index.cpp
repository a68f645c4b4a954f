#include "algorithms/similarity/inverted_index.h"

#include <bit>
#include <numeric>

namespace rowflow {
namespace {

using Posting = InvertedIndex::Posting;

/// A stable counting sort. Gives where each bucket starts, and the end.
template <class BucketOf>
std::vector<uint32_t> distribute(const std::vector<Posting>& from, std::vector<Posting>& to, size_t buckets,
                                 BucketOf bucketOf) {
    std::vector<uint32_t> starts(buckets + 2);
    for (const Posting& posting : from)
        ++starts[bucketOf(posting.term) + 2];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    to.resize(from.size());
    for (const Posting& posting : from)
        to[starts[bucketOf(posting.term) + 1]++] = posting;
    starts.pop_back();
    return starts;
}

}

InvertedIndex::InvertedIndex(size_t items, const PostingsOf& postingsOf, const Workers& workers) {
    constexpr size_t mostPartitions = 256;
    struct Stretch {
        std::vector<Posting> postings;
        std::vector<uint32_t> starts;
    };
    std::vector<Stretch> stretches(Workers::stretchesOf(items));
    partitions_.resize(std::clamp<size_t>(stretches.size(), 1, mostPartitions));
    workers.forEachStretch(items, [&](uint32_t begin, uint32_t end) {
        std::vector<Posting> postings;
        for (uint32_t item = begin; item < end; ++item)
            postingsOf(item, postings);
        Stretch& stretch = stretches[begin / Workers::stretchSize];
        stretch.starts = distribute(postings, stretch.postings, partitions_.size(),
                                    [this](uint32_t term) { return partitionOf(term); });
    });
    workers.forEachTask(partitions_.size(), [&](size_t partition) {
        std::vector<Posting> postings;
        for (const Stretch& stretch : stretches)
            postings.insert(postings.end(), stretch.postings.begin() + stretch.starts[partition],
                            stretch.postings.begin() + stretch.starts[partition + 1]);
        partitions_[partition].fill(std::move(postings));
    });
}

void InvertedIndex::Partition::fill(std::vector<Posting> postings) {
    constexpr unsigned digitBits = 11;
    std::vector<Posting> sorted;
    for (unsigned shift = 0; shift < 32; shift += digitBits) {
        distribute(postings, sorted, 1U << digitBits,
                   [shift](uint32_t term) { return (term >> shift) & ((1U << digitBits) - 1); });
        postings.swap(sorted);
    }
    postings.erase(std::unique(postings.begin(), postings.end()), postings.end());

    std::vector<Slot> terms;
    for (size_t begin = 0, end = 0; begin < postings.size(); begin = end) {
        while (end < postings.size() && postings[end].term == postings[begin].term)
            ++end;
        const auto size = static_cast<uint32_t>(end - begin);
        terms.push_back({postings[begin].term,
                         size == 1 ? postings[begin].value : static_cast<uint32_t>(values.size()), size});
        for (size_t posting = begin; size > 1 && posting < end; ++posting)
            values.push_back(postings[posting].value);
    }
    values.shrink_to_fit();
    hashTable.assign(std::bit_ceil(terms.size() * 3 / 2 + 1), Slot{});
    mask = hashTable.size() - 1;
    for (const Slot& term : terms) {
        size_t slot = term.term & mask;
        while (hashTable[slot].size > 0)
            slot = (slot + 1) & mask;
        hashTable[slot] = term;
    }
}

size_t InvertedIndex::bytes() const {
    size_t bytes = 0;
    for (const Partition& partition : partitions_)
        bytes += partition.hashTable.size() * sizeof(Slot) + partition.values.size() * sizeof(uint32_t);
    return bytes;
}

}
