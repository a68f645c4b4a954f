#pragma once

#include "algorithms/hashing/key_set.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <functional>

namespace rowflow {

/// Holds the later rows of each key in a KeySet against the spellings of its first row.
class FirstSpellings {
public:
    /// For the batches in order, with what the set made of their keys. Visits the rows that clash, in order.
    void check(const Keys& keys, const KeySet::Numbers& numbers,
               const std::function<void(uint32_t row, const SpellingClash&)>& visit);

    size_t bytes() const { return spellings_.size() * 2 * sizeof(std::pair<uint32_t, std::string>); }

private:
    /// By the number of the key, where they are not empty.
    boost::unordered_flat_map<uint32_t, std::string> spellings_;
};

}
