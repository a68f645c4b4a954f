#pragma once

#include "algorithms/hashing/row_table.h"
#include "nodes/enrich/lookup/answer.h"
#include "nodes/enrich/lookup/lookup_memory.h"
#include "nodes/enrich/lookup/lookup_table.h"

namespace rowflow {

/// Some rows of a Lookup's table, ready to answer keys. A whole table, the candidates of one request and
/// each slice of a spilled table all go through it, so the strategies cannot disagree.
class MatchTable : public std::enable_shared_from_this<MatchTable> {
public:
    /// Adding rows and building may throw OutOfRoom.
    MatchTable(const LookupTable& lookup, const RunContext& run, LookupMemoryPtr memory = nullptr);
    /// Built, for `forEachShortlist`, from an indexed table of rows that another has packed.
    MatchTable(const LookupTable& lookup, const RunContext& run, std::shared_ptr<RowTable> slice);
    ~MatchTable();

    /// From any thread. `candidates` has the lookup's `columnsRead`. Throws RunError for the first row whose
    /// key has an error.
    RowTable::Chunk pack(const Batch& candidates);
    RowTable& packer() { return *rows_; }
    /// In the table's order.
    void append(const RowTable::Chunk& chunk);
    void build(unsigned threads);

    /// The answers that it has to make count in `memory`.
    Answers answer(const Keys& keys, const LookupMemoryPtr& memory = nullptr) const;
    /// The same from the incoming rows, without spelling out the parts of their keys that are bounds.
    Answers answer(const Batch& rows, RowErrors& errors, const LookupMemoryPtr& memory) const;

    /// What a slice has for one key.
    struct Candidates {
        MatchChooser::Shortlist list;
        /// For each of the list's answers, bytes that compare as it sorts.
        std::vector<std::string_view> ranks;
        /// An answer that no other slice can change, or nothing.
        std::string failure;
    };
    /// Visits, in order, the keys whose equal parts some row has.
    void forEachShortlist(const Keys& keys,
                          const std::function<void(size_t, const Candidates&)>& visit) const;

    /// Once built: those of the lookup's `equalMatcher`, in no order. They live as long as the table.
    std::vector<std::string_view> distinctKeys() const;
    size_t rows() const { return rows_->rows(); }
    /// Whether it is certain that no plain key is in doubt or has an error for its answer.
    bool answersAllKeys() const { return !lookup_.hasRanges() && !hasErrors_ && !rows_->hasSpelledKeys(); }

private:
    struct Partition;
    struct Group;
    struct Probes;

    void buildPartitions(unsigned threads);
    void settleRepeats(size_t partition);
    void rankGroups(size_t partition);
    void storeSteps(size_t partition);
    void indexRanges(Partition& partition, std::span<const std::string_view> keys,
                     std::span<const uint32_t> groupEnds) const;
    void take(uint64_t bytes) const;
    void release(uint64_t bytes) const;

    Probes probesOf(const Keys& keys) const;
    Answers answer(const Probes& probes, const LookupMemoryPtr& memory) const;
    void answerAsOf(const Probes& probes, std::span<const StoredRow> found, Column& answers) const;
    void shortlist(const Group& group, const Probes& probes, size_t row, Candidates& candidates) const;

    const LookupTable& lookup_;
    const RunContext& run_;
    LookupMemoryPtr memory_;
    std::shared_ptr<RowTable> rows_;
    bool isSlice_ = false;
    /// The parts of the key after the equal ones.
    std::vector<size_t> orderedParts_;
    std::vector<size_t> likeParts_;
    bool isAsOf_ = false;
    /// Those of `rows_`, where a key's answer cannot be settled beforehand.
    std::array<std::unique_ptr<Partition>, RowTable::mostPartitions> partitions_;
    std::atomic<bool> hasErrors_ = false;
};

/// The batch with its columns at their positions in the table, as the expressions over it expect.
Batch inTableLayout(const Table& table, const Batch& rows, const std::vector<size_t>& columns);

}
