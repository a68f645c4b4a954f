#pragma once

#include "connections/sql/session.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace rowflow {

/// Notices two keys of one upsert that differ only in letter case, where the table would make one row of
/// them. A table that ignores case by default may yet be given ids such as aB3x and Ab3X.
class KeyCases {
public:
    /// For a table that minds case.
    KeyCases() = default;
    /// Asks the server how the table compares its keys.
    KeyCases(Session& session, const Destination& destination);

    /// `cells` are as sent. Adds an error for each row whose key an earlier one had in another case.
    void check(const Batch& cells, RowErrors& errors);

private:
    /// Empty unless one of them ignores case.
    std::vector<SqlColumn> parts_;
    std::vector<size_t> positions_;
    /// By the hash of a key as the table compares it, the hash of its first spelling.
    boost::unordered_flat_map<uint64_t, uint64_t> spellings_;
};

}
