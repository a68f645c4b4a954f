#pragma once

#include <cstddef>
#include <vector>

namespace rowflow {

/// A Table whose database may declare which columns identify a row.
class KeyedTable {
public:
    virtual ~KeyedTable() = default;

    /// Empty if there are none. In a view or a query they need not be unique.
    virtual std::vector<size_t> keyColumns() const = 0;
    /// Whether it has such columns, and is known to be no view or query.
    virtual bool isKeyUnique() const = 0;
};

}
