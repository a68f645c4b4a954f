#pragma once

#include "runtime/diagnostics/message.h"

#include <cstdint>
#include <set>
#include <vector>

namespace rowflow {

struct RunState;

/// Makes a run fail in the same way whether or not a node has spilled. While one holds back rows that it
/// would have sent had they fitted in memory, a failure waits for them: they may have an earlier one, or fill
/// a Limit. One thread at a time may use it.
class PostponedFailures {
public:
    /// A row, by the node that numbered it.
    struct Row {
        size_t origin;
        uint64_t number;
    };

    void noteHolder(size_t node) { holders_.insert(node); }
    /// Those that have not yet sent what they held back.
    const std::set<size_t>& holders() const { return holders_; }
    /// A Limit wants no row from this one on.
    void noteStop(size_t origin) { originOfStop_ = origin; }

    /// Throws NodeFailure unless there is a holder.
    void raise(const RunState& state, Row row, size_t node, Message message);
    /// No Limit can save the run.
    bool isCertain() const { return isCertain_; }
    /// The node has sent its rows. After the last holder, throws the first failure that still counts.
    void release(const RunState& state, size_t holder);

private:
    struct Failure {
        Row row;
        size_t node;
        Message message;
    };

    std::set<size_t> holders_;
    std::vector<Failure> failures_;
    size_t originOfStop_ = 0;
    bool isCertain_ = false;
};

}
