#pragma once

#include <re2/re2.h>

#include <array>
#include <memory>
#include <mutex>
#include <string_view>

namespace rowflow {

/// The letters that the REGEXP functions take.
struct RegexFlags {
    /// Throws Error.
    explicit RegexFlags(std::string_view letters);

    bool global = false;
    bool ignoresCase = false;
    bool byLine = false;
};

/// A regular expression in PostgreSQL's notation, as far as RE2 can run it. Any thread may use it.
class Regex {
public:
    /// Throws Error.
    explicit Regex(std::string_view pattern);

    /// Compiled at the first use of each set of flags.
    const RE2& with(const RegexFlags& flags) const;

private:
    std::string pattern_;
    bool prefersLongest_ = true;
    mutable std::array<std::once_flag, 4> compiledOnce_;
    mutable std::array<std::unique_ptr<RE2>, 4> compiled_;
};

/// Walks through the matches in a text from left to right.
class RegexMatches {
public:
    static constexpr int maxGroup = 9;

    /// Starts at the byte `from`, and keeps the groups up to `lastGroup`.
    RegexMatches(const RE2& regex, std::string_view text, size_t from, int lastGroup)
        : regex_(regex), text_(text), from_(from),
          groupCount_(std::min(lastGroup, regex.NumberOfCapturingGroups()) + 1) {}

    bool next();

    /// 0 is the whole match. Without data where the group took no part in it.
    std::string_view group(int number) const { return {groups_[number].data(), groups_[number].size()}; }

private:
    const RE2& regex_;
    std::string_view text_;
    size_t from_;
    int groupCount_;
    std::array<re2::StringPiece, maxGroup + 1> groups_;
};

}
