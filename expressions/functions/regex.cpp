#include "expressions/functions/regex.h"

#include "expressions/functions/characters.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

struct Rewrite {
    std::string_view from;
    std::string_view outsideBrackets;
    std::string_view insideBrackets;
};

/// RE2's own classes of letters hold only ASCII, its spaces lack the vertical tab, and it spells the edges of
/// words and text differently.
constexpr Rewrite rewrites[] = {{R"(\w)", R"([\pL\p{Nd}_])", R"(\pL\p{Nd}_)"},
                                {R"(\W)", R"([^\pL\p{Nd}_])", R"(\W)"},
                                {R"(\s)", "[[:space:]]", "[:space:]"},
                                {R"(\S)", "[^[:space:]]", "[:^space:]"},
                                {R"(\y)", R"(\b)", R"(\y)"},
                                {R"(\Y)", R"(\B)", R"(\Y)"},
                                {R"(\Z)", R"(\z)", R"(\Z)"},
                                {R"(\C)", R"(\c)", R"(\c)"},
                                {"[:alpha:]", R"(\pL)", R"(\pL)"},
                                {"[:alnum:]", R"([\pL\p{Nd}])", R"(\pL\p{Nd})"},
                                {"[:upper:]", R"(\p{Lu})", R"(\p{Lu})"},
                                {"[:lower:]", R"(\p{Ll})", R"(\p{Ll})"}};

/// How much of `rest` passes unchanged, so that an escaped or leading bracket is not taken for the end.
size_t plainSize(std::string_view rest, bool inBrackets) {
    if (inBrackets && rest.starts_with("[:") && rest.find(":]") != std::string_view::npos)
        return rest.find(":]") + 2;
    if (!inBrackets && rest.starts_with("[^]"))
        return 3;
    return rest[0] == '\\' || (!inBrackets && rest.starts_with("[]")) ? std::min<size_t>(2, rest.size()) : 1;
}

}

RegexFlags::RegexFlags(std::string_view letters) {
    for (const char letter : letters) {
        if (letter == 'g')
            global = true;
        else if (letter == 'i' || letter == 'c')
            ignoresCase = letter == 'i';
        else if (letter == 'n' || letter == 'm' || letter == 's')
            byLine = letter != 's';
        else
            throw Error(
                "{} has an unknown flag. Use g for every match, i to ignore case, or n to match by line.",
                inQuotes(letters));
    }
}

Regex::Regex(std::string_view pattern) {
    bool inBrackets = false;
    bool afterQuantifier = false;
    for (std::string_view rest = pattern; !rest.empty();) {
        const auto* rewrite =
            std::ranges::find_if(rewrites, [&](const Rewrite& one) { return rest.starts_with(one.from); });
        const bool isRewritten = rewrite != std::end(rewrites);
        const std::string_view piece =
            isRewritten ? rewrite->from : rest.substr(0, plainSize(rest, inBrackets));
        if (isRewritten) {
            pattern_ += inBrackets ? rewrite->insideBrackets : rewrite->outsideBrackets;
        } else if (piece == "\\u" && rest.size() >= 6) {
            pattern_ += fmt::format("\\x{{{}}}", rest.substr(2, 4));
            rest.remove_prefix(4);
        } else {
            pattern_ += piece;
            inBrackets = inBrackets ? piece != "]" : piece[0] == '[';
        }
        prefersLongest_ = prefersLongest_ && !(afterQuantifier && piece == "?");
        afterQuantifier = !inBrackets && (piece == "*" || piece == "+" || piece == "?" || piece == "}");
        rest.remove_prefix(piece.size());
    }
    if (const RE2& plain = with(RegexFlags("")).plain(); !plain.ok())
        throw Error("{} is not a regular expression that can be run: {}.", inQuotes(pattern), plain.error());
}

const CompiledRegex& Regex::with(const RegexFlags& flags) const {
    const size_t variant = (flags.ignoresCase ? 1 : 0) + (flags.byLine ? 2 : 0);
    if (isCompiled_[variant].load(std::memory_order_acquire)) [[likely]]
        return *compiled_[variant];
    if (const std::lock_guard lock(compiling_); !compiled_[variant]) {
        RE2::Options options(RE2::Quiet);
        options.set_longest_match(prefersLongest_);
        options.set_case_sensitive(!flags.ignoresCase);
        options.set_dot_nl(!flags.byLine);
        options.set_never_nl(flags.byLine);
        compiled_[variant] =
            std::make_unique<CompiledRegex>((flags.byLine ? "(?m)" : "") + pattern_, options);
        isCompiled_[variant].store(true, std::memory_order_release);
    }
    return *compiled_[variant];
}

bool RegexMatches::next() {
    if (from_ > text_.size() || !regex_.find(text_, from_, std::span(groups_).first(groupCount_)))
        return false;
    const size_t end = groups_[0].end() - text_.data();
    from_ = groups_[0].empty() ? afterCharacter(text_, end) : end;
    return true;
}

}
