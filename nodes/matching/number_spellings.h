#pragma once

#include "runtime/columns/column.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <mutex>
#include <optional>

namespace rowflow {

/// Finds a guessed key column that spells one number in two ways, as with the versions 1.1 and 1.10.
/// Such a column holds codes, and matching it by value would be quietly wrong.
///
/// Only spellings that are not canonical are remembered, so a column of plain ids costs nothing.
class NumberSpellings {
public:
    struct Clash {
        size_t part;
        std::string number;
        std::string first;
        std::string second;
        auto operator<=>(const Clash&) const = default;
    };

    /// From any thread. Leaves out the rows whose `keys` are NULL.
    void add(size_t part, const Column& spelled, const Column& canonical, const Column& keys);

    bool empty() const { return unusual_.empty(); }
    /// Once all is added: called with each part of each key in the table.
    void count(size_t part, std::string_view canonical);
    /// After counting. The same whatever order the rows came in.
    std::optional<Clash> clash() const;

private:
    struct Unusual {
        std::string least;
        std::string greatest;
        /// The rows with an unusual spelling, less all rows with this number: below 0, some are canonical.
        int64_t balance = 0;
    };

    std::mutex mutex_;
    boost::unordered_flat_map<std::pair<size_t, std::string>, Unusual> unusual_;
};

}
