#pragma once

#include "connections/sql/database_writer.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace rowflow {

/// Keeps a table's columns of numbers from changing or merging what may be codes, by the rule of sameness.h.
class CodeGuard {
public:
    CodeGuard(WriteRequest request, std::vector<NumberStorage> storage);

    /// Throws RunError for two cells that only the table would take for one.
    void check(const Batch& batch, RowErrors& errors);

private:
    bool losesSpelling(const Column& cells, size_t column) const;
    void compareKeys(const Batch& batch, const RowErrors& errors);
    void refusePaddedKeys(const Column& cells, size_t column, const RowErrors& errors) const;
    void compareFractions(const Column& cells, size_t column, const RowErrors& errors);

    WriteRequest request_;
    std::vector<NumberStorage> storage_;
    /// By key, as it first came.
    boost::unordered_flat_map<std::string, std::string> spellings_;
    /// For each column, by the bytes of a number without the zeros at its end: how many it first had.
    std::vector<boost::unordered_flat_map<uint64_t, uint8_t>> paddings_;
};

}
