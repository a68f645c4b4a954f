#pragma once

#include "algorithms/similarity/name.h"
#include "algorithms/similarity/workers.h"

namespace rowflow {

/// Many names, with their memory.
class NameList {
public:
    /// Appends the parts of one text. Called from many threads.
    using PartsOf = std::function<void(uint32_t name, std::vector<std::string_view>& parts)>;

    NameList(size_t count, const PartsOf& partsOf, const Workers& workers);
    NameList(NameList&&) = default;

    size_t size() const { return names_.size(); }
    const Name& operator[](size_t name) const { return names_[name]; }
    size_t bytes() const;

    /// Keeps only these, in this order.
    void select(std::span<const uint32_t> names);

private:
    struct Stretch {
        std::vector<char32_t> letters;
        std::vector<Word> words;
    };

    std::vector<Stretch> stretches_;
    std::vector<Name> names_;
};

}
