#pragma once

#include "connections/sql/session.h"

namespace rowflow {

/// Moves the sequences of a PostgreSQL table past the numbers that are written to its columns, which the
/// server would otherwise give out again.
class SequenceFollower {
public:
    explicit SequenceFollower(const Destination& destination);

    const std::string& table() const { return table_; }
    void noteWritten(const Batch& cells, const RowErrors& refused);
    /// No rollback undoes it, so it is left until the rows are about to be committed.
    void catchUp(Session& session);
    /// About the sequences that the user may not move.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    struct NumberedColumn {
        size_t position;
        std::string name;
        std::string sequence;
        int64_t least = std::numeric_limits<int64_t>::max();
        int64_t most = std::numeric_limits<int64_t>::min();
    };

    std::string table_;
    std::vector<NumberedColumn> columns_;
    std::vector<std::string> warnings_;
};

}
