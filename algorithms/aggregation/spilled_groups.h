#pragma once

#include "algorithms/aggregation/partial_groups.h"
#include "algorithms/memory/partitioned_file.h"
#include "algorithms/sorting/row_sorter.h"

namespace rowflow {

/// Partial aggregates in a temporary file. They are merged a few partitions at a time, and the results are
/// sorted back into the order of their first rows.
class SpilledGroups {
public:
    SpilledGroups(const GroupLayout& layout, const RunContext& run)
        : layout_(layout), run_(run), results_(run) {}

    /// From any thread. The groups' index is retired.
    void add(const PartialGroups& groups);
    /// After the last.
    void merge(std::optional<SpellingClash>& clash);

    uint64_t groups() const { return results_.rows(); }
    /// As `HashAggregation::next`.
    std::function<Batch()> next();

private:
    /// What one worker merges at a time: some partitions, or else a slice of one that is too large.
    struct Pass {
        size_t firstPartition;
        size_t endPartition;
        uint32_t slice = 0;
        uint32_t slices = 1;
    };

    void write(const std::string& records, const std::vector<size_t>& ends, size_t firstPartition);
    std::vector<Pass> passes() const;
    void mergePass(const Pass& pass, std::optional<SpellingClash>& clash);
    void keepResults(const std::shared_ptr<const GroupMemory>& memory);

    const GroupLayout& layout_;
    const RunContext& run_;
    std::mutex mutex_;
    /// Records of a hash, a size and a saved group.
    std::unique_ptr<PartitionedFile> file_ = std::make_unique<PartitionedFile>();
    /// For each block of the file, its first and its end partition.
    std::vector<std::pair<uint16_t, uint16_t>> partitionsOfBlocks_;
    std::array<uint64_t, groupPartitions> bytesOfPartitions_{};
    RowSorter results_;
    std::vector<ColumnType> resultTypes_;
};

}
