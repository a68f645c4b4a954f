#pragma once

#include "connections/formats/json/json_syntax.h"

#include <optional>
#include <set>
#include <vector>

namespace rowflow {

/// The records that an API gave for page 0. Where it counts from 1, they are those of some other page.
class PageZero {
public:
    enum class Likeness : uint8_t { Other, Same, Similar };

    explicit PageZero(const std::vector<JsonToken>& records);

    /// How the records of a later page compare. `Similar` ones are mostly the same records, by id or by text.
    Likeness compare(const std::vector<JsonToken>& records) const;

private:
    size_t hash_;
    std::set<size_t> identities_;
};

/// Equal for pages with the same records. There must be some.
size_t hashOfRecords(const std::vector<JsonToken>& records);

}
