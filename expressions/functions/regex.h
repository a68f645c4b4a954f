#pragma once

#include "expressions/functions/compiled_regex.h"

#include <array>
#include <atomic>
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
    const CompiledRegex& with(const RegexFlags& flags) const;

private:
    std::string pattern_;
    bool prefersLongest_ = true;
    mutable std::mutex compiling_;
    mutable std::array<std::atomic<bool>, 4> isCompiled_{};
    mutable std::array<std::unique_ptr<CompiledRegex>, 4> compiled_;
};

/// Walks through the matches in a text from left to right.
class RegexMatches {
public:
    static constexpr int maxGroup = 9;

    /// Starts at the byte `from`, and keeps the groups up to `lastGroup`.
    RegexMatches(const CompiledRegex& regex, std::string_view text, size_t from, int lastGroup)
        : regex_(regex), text_(text), from_(from),
          groupCount_(std::min(lastGroup, regex.plain().NumberOfCapturingGroups()) + 1) {}

    bool next();

    /// 0 is the whole match. Without data where the group took no part in it.
    std::string_view group(int number) const { return {groups_[number].data(), groups_[number].size()}; }

private:
    const CompiledRegex& regex_;
    std::string_view text_;
    size_t from_;
    int groupCount_;
    std::array<re2::StringPiece, maxGroup + 1> groups_;
};

}
