#include "algorithms/aggregation/spilled_groups.h"

#include "runtime/columns/sort_keys.h"
#include "runtime/scheduler/in_order.h"

#include <numeric>

namespace rowflow {

void SpilledGroups::add(const PartialGroups& groups) {
    constexpr size_t bytesOfBlock = 512 << 10;
    std::string records;
    std::string saved;
    std::vector<size_t> ends;
    size_t firstPartition = 0;
    for (size_t partition = 0; partition < groupPartitions; ++partition) {
        run_.throwIfStopping();
        for (const GroupList& list : groups.lists()) {
            for (uint32_t index = list.starts[partition]; index < list.starts[partition + 1]; ++index) {
                prefetchEntry(list.groups[std::min(index + 8, list.starts.back() - 1)]);
                saved.clear();
                layout_.save(list.groups[index], saved);
                appendBytes(records, list.hashes[index]);
                appendBytes(records, uint64_t{saved.size()});
                records += saved;
                if (records.size() < bytesOfBlock)
                    continue;
                ends.push_back(records.size());
                write(records, std::exchange(ends, {}), std::exchange(firstPartition, partition));
                records.clear();
            }
        }
        ends.push_back(records.size());
    }
    if (!records.empty())
        write(records, ends, firstPartition);
}

void SpilledGroups::write(const std::string& records, const std::vector<size_t>& ends,
                          size_t firstPartition) {
    std::vector<size_t> sizes(ends.size());
    std::adjacent_difference(ends.begin(), ends.end(), sizes.begin());
    PartitionedFile::Layout block(sizes.size());
    for (size_t part = 0; part < sizes.size(); ++part)
        block.count(part, sizes[part]);
    block.allocate();
    records.copy(block.place(0, 0), records.size());

    const std::lock_guard lock(mutex_);
    file_->append(block.finish());
    partitionsOfBlocks_.emplace_back(firstPartition, firstPartition + sizes.size());
    for (size_t part = 0; part < sizes.size(); ++part)
        bytesOfPartitions_[firstPartition + part] += sizes[part];
}

std::vector<SpilledGroups::Pass> SpilledGroups::passes() const {
    // Half the workspace is for sorting the results. With its index and its result, a group takes about three
    // times its record.
    const uint64_t total = std::accumulate(bytesOfPartitions_.begin(), bytesOfPartitions_.end(), uint64_t{0});
    const uint64_t most =
        std::max<uint64_t>(std::min(run_.memory.workspace() / 6, total) / run_.tuning.threads, 64 << 10);
    std::vector<Pass> passes;
    uint64_t bytes = most;
    for (size_t partition = 0; partition < groupPartitions; ++partition) {
        const uint64_t own = bytesOfPartitions_[partition];
        if (bytes + own < most) {
            ++passes.back().endPartition;
            bytes += own;
            continue;
        }
        const auto slices = static_cast<uint32_t>(own / most + 1);
        for (uint32_t slice = 0; slice < slices; ++slice)
            passes.push_back({partition, partition + 1, slice, slices});
        bytes = own;
    }
    return passes;
}

void SpilledGroups::merge(std::optional<SpellingClash>& clash) {
    const std::vector<Pass> all = passes();
    MemoryShare ofPasses(run_.memory);
    ofPasses.add(run_.memory.workspace() / 2);
    parallelFor(run_.tuning.threads, all.size(), [&](size_t pass) {
        std::optional<SpellingClash> own;
        mergePass(all[pass], own);
        const std::lock_guard lock(mutex_);
        keepLeast(clash, own);
    });
    file_.reset();
    ofPasses.resize(0);
    results_.sort();
}

void SpilledGroups::mergePass(const Pass& pass, std::optional<SpellingClash>& clash) {
    const auto memory = std::make_shared<GroupMemory>(layout_);
    GrowingIndex index;
    const auto absorb = [&](uint32_t hash, std::string_view saved) {
        const size_t size = layout_.sizeOfSaved(saved);
        char* group = memory->reserve(size);
        memory->heapBytes += layout_.load(group, saved);
        index.reserve(1);
        // A group that was merged into an earlier one stays in the index, and is passed over.
        const auto isSame = [&](char* other) {
            return headerOf(other).position != GroupHeader::merged && layout_.areSame(other, group, clash);
        };
        HashSlot* slot = index.index().find(index.index().home(hash), hash, isSame);
        if (*slot && layout_.merge(slot->entry(), group, memory->heapBytes) != group)
            return layout_.destroy({&group, 1});
        index.add(*index.index().find(slot, hash, isSame), group, uint64_t{hash} << 32);
        memory->keep(size);
    };
    for (size_t block = 0; block < partitionsOfBlocks_.size(); ++block) {
        run_.throwIfStopping();
        const auto [first, end] = partitionsOfBlocks_[block];
        if (end <= pass.firstPartition || first >= pass.endPartition)
            continue;
        const PartitionedFile::Records records =
            file_->read(block, std::max<size_t>(first, pass.firstPartition) - first,
                        std::min<size_t>(end, pass.endPartition) - first);
        for (std::string_view rest(records.bytes.get(), records.size); !rest.empty();) {
            const auto hash = takeBytes<uint32_t>(rest);
            const auto size = takeBytes<uint64_t>(rest);
            if (hash % pass.slices == pass.slice)
                absorb(hash, rest.substr(0, size));
            rest.remove_prefix(size);
        }
    }
    keepResults(memory);
}

void SpilledGroups::keepResults(const std::shared_ptr<const GroupMemory>& memory) {
    std::vector<char*> groups;
    for (const GroupMemory::Block& block : memory->blocks())
        memory->list(block, groups);
    for (size_t first = 0; first < groups.size(); first += Tuning::defaultBatchRows) {
        Batch rows = layout_.results(
            std::span(groups).subspan(first, std::min(Tuning::defaultBatchRows, groups.size() - first)),
            memory);
        const SortTerm position{rows.columns.back()};
        RowSorter::Block block = results_.pack(sortKeys({&position, 1}, rows.rows), rows.columns);
        const std::lock_guard lock(mutex_);
        for (size_t column = resultTypes_.size(); column < rows.columns.size(); ++column)
            resultTypes_.push_back(rows.columns[column]->type());
        results_.append(std::move(block));
    }
}

std::function<Batch()> SpilledGroups::next() {
    uint64_t firstRow = 0;
    RowSorter::Task read = results_.next(firstRow);
    if (!read)
        return {};
    return [this, firstRow, read = std::move(read)] {
        Batch groups = read().unpack(resultTypes_);
        groups.numbers.first = firstRow;
        return groups;
    };
}

}
