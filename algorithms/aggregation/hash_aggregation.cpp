#include "algorithms/aggregation/hash_aggregation.h"

#include "runtime/scheduler/in_order.h"
#include "runtime/scheduler/pipeline.h"

#include <algorithm>

namespace rowflow {
namespace {

struct GroupMerger {
    const GroupLayout& layout;
    HashIndex table;
    const uint32_t* hashes;
    char* const* groups;
    std::optional<SpellingClash>& clash;
    size_t& merged;
    size_t& heapBytes;

    uint32_t hash(size_t group) const { return hashes[group]; }
    const HashIndex& index(size_t) const { return table; }
    bool matches(size_t group, char* other) const { return layout.areSame(other, groups[group], clash); }

    [[gnu::always_inline]] void prefetch(size_t group, const char* other) const {
        if (other) {
            prefetchGroup(other, layout.keyOffset());
            prefetchGroup(groups[group], layout.keyOffset());
        }
    }

    void visit(size_t group, HashSlot& slot) const {
        merged += slot ? 1 : 0;
        slot.set(slot ? layout.merge(slot.entry(), groups[group], heapBytes) : groups[group], hashes[group]);
    }
};

}

HashAggregation::HashAggregation(GroupLayout layout, const RunContext& run)
    : layout_(std::make_shared<const GroupLayout>(std::move(layout))), run_(run), share_(run.memory),
      workers_(run.tuning.threads) {}

HashAggregation::~HashAggregation() = default;

void HashAggregation::add(size_t worker, const Keys& keys, std::span<const ColumnPtr> cells,
                          RowPositions positions, const Accumulate& accumulate) {
    Worker& own = workers_[worker];
    // Results may hold the groups for longer than this object lives.
    if (!own.groups)
        own.groups = {new PartialGroups(*layout_),
                      [layout = layout_](const PartialGroups* groups) { delete groups; }};
    const std::vector<char*> groups = own.groups->groupsOf(keys, cells, positions);
    if (accumulate)
        own.groups->memory.heapBytes += accumulate(groups);
    const size_t before = std::exchange(own.bytes, own.groups->bytes());
    if (own.bytes > before && !share_.add(own.bytes - before))
        spill(own);
}

void HashAggregation::spill(Worker& worker) {
    {
        const std::lock_guard lock(mutex_);
        keepLeast(clash_, worker.groups->clash);
        if (!spilled_)
            spilled_ = std::make_unique<SpilledGroups>(*layout_, run_);
    }
    worker.groups->retireIndex();
    spilled_->add(*worker.groups);
    worker.groups.reset();
    share_.release(std::exchange(worker.bytes, 0));
}

void HashAggregation::merge() {
    std::erase_if(workers_, [](const Worker& worker) { return !worker.groups; });
    if (!spilled_)
        return mergeInMemory();
    parallelFor(run_.tuning.threads, workers_.size(), [&](size_t worker) { spill(workers_[worker]); });
    spilled_->merge(clash_);
    groups_ = spilled_->groups();
}

void HashAggregation::mergeInMemory() {
    for (const Worker& worker : workers_) {
        keepLeast(clash_, worker.groups->clash);
        for (const GroupMemory::Block& block : worker.groups->memory.blocks())
            groups_ += blocks_.emplace_back(block).groups;
    }
    std::ranges::sort(blocks_, {}, &GroupMemory::Block::position);
    if (workers_.empty() || (workers_.size() == 1 && workers_.front().groups->isDistinct()))
        return;
    const unsigned threads = groups_ < entriesInCache ? 1 : run_.tuning.threads;
    parallelFor(threads, workers_.size(), [&](size_t worker) { workers_[worker].groups->retireIndex(); });
    const size_t expected = groups_ / groupPartitions * 9 / 8;
    parallelFor(threads, groupPartitions, [&](size_t partition) { mergePartition(partition, expected); });
}

void HashAggregation::mergePartition(size_t partition, size_t expected) {
    run_.throwIfStopping();
    std::vector<uint32_t> hashes;
    std::vector<char*> groups;
    hashes.reserve(expected);
    groups.reserve(expected);
    for (const Worker& worker : workers_) {
        for (const GroupList& list : worker.groups->lists()) {
            hashes.insert(hashes.end(), list.hashes + list.starts[partition],
                          list.hashes + list.starts[partition + 1]);
            groups.insert(groups.end(), list.groups + list.starts[partition],
                          list.groups + list.starts[partition + 1]);
        }
    }
    std::vector<HashSlot> slots(HashIndex::slotsFor(groups.size() * 2));
    std::optional<SpellingClash> clash;
    size_t merged = 0;
    size_t heapBytes = 0;
    probeAll(
        groups.size(), false,
        GroupMerger{
            *layout_, {slots.data(), slots.size()}, hashes.data(), groups.data(), clash, merged, heapBytes});

    const std::lock_guard lock(mutex_);
    keepLeast(clash_, clash);
    groups_ -= merged;
    share_.add(heapBytes);
    // Any of them may now have states to destroy.
    for (const Worker& worker : workers_)
        worker.groups->memory.heapBytes += heapBytes;
}

std::function<Batch()> HashAggregation::next() {
    if (spilled_)
        return spilled_->next();
    const size_t first = nextBlock_;
    const uint64_t number = nextNumber_;
    while (nextBlock_ < blocks_.size() &&
           (nextBlock_ == first ||
            nextNumber_ - number + blocks_[nextBlock_].groups <= Tuning::defaultBatchRows))
        nextNumber_ += blocks_[nextBlock_++].groups;
    if (nextBlock_ == first)
        return {};
    return [this, first, end = nextBlock_, number] {
        std::vector<char*> groups;
        for (size_t block = first; block < end; ++block)
            workers_.front().groups->memory.list(blocks_[block], groups);
        Batch rows = layout_->results(groups, std::make_shared<const std::vector<Worker>>(workers_));
        rows.numbers.first = number;
        return rows;
    };
}

void HashAggregation::forEachBatch(const std::function<void(size_t, const Batch&)>& visit) {
    runPipeline(run_.tuning.threads, 1, [&]() -> Piece {
        run_.throwIfStopping();
        std::function<Batch()> read = next();
        if (!read)
            return {};
        return [&, read = std::move(read)](unsigned worker, const auto&) {
            if (const Batch groups = read(); groups.rows > 0)
                visit(worker, groups);
            return std::vector<LaneStep>();
        };
    });
}

}
