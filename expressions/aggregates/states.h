#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

/// Some states of one accumulator, outside any group.
class States {
public:
    States(const Accumulator& accumulator, size_t count) : accumulator_(accumulator) { reset(count); }
    States(const States&) = delete;
    ~States() { accumulator_.destroy(states_, 0); }

    char* operator[](size_t index) const { return states_[index]; }

    /// Leaves `count` states without rows.
    void reset(size_t count) {
        accumulator_.destroy(states_, 0);
        const size_t stride = accumulator_.stateSize() / sizeof(std::max_align_t) + 1;
        if (count != states_.size()) {
            states_.clear();
            memory_.resize(std::max(memory_.size(), count * stride));
            for (size_t index = 0; index < count; ++index)
                states_.push_back(reinterpret_cast<char*>(&memory_[index * stride]));
        }
        accumulator_.initialise(states_, 0);
    }

private:
    const Accumulator& accumulator_;
    std::vector<std::max_align_t> memory_;
    std::vector<char*> states_;
};

}
