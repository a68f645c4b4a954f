#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// A pattern of LIKE. Matching takes at worst the length of the text times that of the pattern.
class LikePattern {
public:
    /// A backslash escapes. Throws Error if the pattern ends with one.
    explicit LikePattern(std::string_view pattern);

    /// The text is that of a cell, with its padding.
    bool matches(std::string_view text) const;

private:
    /// What lies between two % signs, with `anyCharacter` for each _.
    struct Stretch {
        std::string text;
        bool isPlain = true;

        size_t endOfMatchAt(std::string_view subject, size_t at) const;
        size_t endOfFirstMatch(std::string_view subject) const;
        bool matchesEndOf(std::string_view subject) const;
    };

    std::vector<Stretch> stretches_;
};

}
