#pragma once

#include "connections/formats/json/json_syntax.h"

#include <unordered_set>
#include <vector>

namespace rowflow {

/// Finds the records that one walk through an API's pages brings twice.
class RepeatedRecords {
public:
    struct Finding {
        /// So many at the start of the page are certainly those that were read before.
        size_t surplus = 0;
        /// Records came again, and no growth of the list explains it.
        bool isDoubtful = false;
    };

    /// For each page that has records. `growth` is by how many the total has grown since the one before.
    Finding see(const std::vector<JsonToken>& records, int64_t growth);

private:
    /// False once a page has shown that records may share an id, or without one be equal.
    bool areDistinct_ = true;
    /// Hashes: of the ids of the last page, and of the texts of all records that have one.
    std::vector<size_t> lastIdentities_;
    std::unordered_set<size_t> texts_;
};

}
