#pragma once

#include "nodes/enrich/lookup/answer.h"
#include "nodes/enrich/lookup/lookup_table.h"

namespace rowflow {

class RangeIndex;

/// Some rows of a Lookup's table, ready to answer keys. A whole table and the candidates of one request
/// both go through it, so the strategies cannot disagree.
class MatchTable : public std::enable_shared_from_this<MatchTable> {
public:
    explicit MatchTable(const LookupTable& lookup);
    ~MatchTable();

    /// From any thread. `candidates` has the lookup's `columnsRead`.
    RowTable::Chunk pack(const Batch& candidates);
    /// In the table's order.
    void append(const RowTable::Chunk& chunk) { rows_.append(chunk); }
    void build(const RunContext& run, unsigned threads);

    Answers answer(const Keys& keys) const;
    /// Whether it is certain that no plain key is in doubt or has an error for its answer.
    bool answersAllKeys() const { return !ranges_ && !hasErrors_ && !rows_.hasSpelledKeys(); }
    size_t rows() const { return rows_.rows(); }

private:
    const LookupTable& lookup_;
    RowTable rows_;
    std::unique_ptr<RangeIndex> ranges_;
    bool hasErrors_ = false;
};

/// The batch with its columns at their positions in the table, as the expressions over it expect.
Batch inTableLayout(const Table& table, const Batch& rows, const std::vector<size_t>& columns);

}
