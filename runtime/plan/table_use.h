#pragma once

#include <string>

namespace rowflow {

/// A table that a node reads or changes.
struct TableUse {
    /// As `Connection::resource`.
    std::string resource;
    /// Both in lower case. Without a schema it may be in any.
    std::string schema;
    std::string name;

    bool mayBe(const TableUse& other) const {
        return resource == other.resource && name == other.name &&
               (schema == other.schema || schema.empty() || other.schema.empty());
    }
};

}
