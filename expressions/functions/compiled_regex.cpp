#include "expressions/functions/compiled_regex.h"

#include "runtime/text/ascii.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

namespace rowflow {
namespace {

// Together these bound the time that PCRE2 can spend on backtracking before RE2 takes over.
constexpr size_t longestBacktrackedText = 4096;
/// For a pattern that may read all the rest of the text from each place in it.
constexpr size_t longestRereadText = 256;
constexpr uint32_t mostBacktrackingSteps = 500;

/// The patterns that mean the same to both libraries.
struct SharedSyntax {
    const std::string character = R"((?:[^\\\[\]-]|\\[[:punct:]tnr]))";
    const std::string named = R"(\\[dD]|\\p(?:L|\{(?:Nd|Lu|Ll)\}))";
    const std::string set =
        R"(\[\^?(?:)" + character + "(?:-" + character + ")?|" + named + R"(|\[:\^?(?:space|digit):\])+-?\])";
    const std::string repeat = R"((?:[*+?]|\{\d+(?:,\d*)?\}))";
    const std::string atom = R"((?:[^\\\[\](){}|*+?^$]|\\[[:punct:]tnr]|)" + named + '|' + set + ')';
    const std::string sequence = atom + repeat + R"(?|[\^$)]|\\[bAz]|\((?:\?:)?)";

    /// Without choices or repeated groups, the match that backtracking finds first is also the longest.
    const RE2 straight{"(?:" + sequence + ")*"};
    const RE2 any{"(?:" + sequence + R"(|\||\))" + repeat + ")*"};
    const RE2 piece{R"((\((?:\?:)?|)" + atom + R"(|\\?.)()" + repeat + "?)"};

    /// Whether a failed search may be quadratic in ordinary text: the pattern can start anywhere, and repeats
    /// a group or something that runs on from word to word.
    bool mayReread(const std::string& pattern) const {
        if (pattern.starts_with('^') && pattern.find('|') == std::string::npos)
            return false;
        re2::StringPiece rest(pattern);
        for (std::string repeated, count; RE2::Consume(&rest, piece, &repeated, &count);) {
            if (!count.empty() && count != "?" && (repeated == ")" || RE2::FullMatch(" ", repeated)))
                return true;
        }
        return false;
    }
};

struct MatchRoom {
    MatchRoom() { pcre2_set_match_limit(context.get(), mostBacktrackingSteps); }

    std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data{
        pcre2_match_data_create(10, nullptr), pcre2_match_data_free};
    std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> context{
        pcre2_match_context_create(nullptr), pcre2_match_context_free};
    const size_t* offsets = pcre2_get_ovector_pointer(data.get());
};

}

CompiledRegex::CompiledRegex(const std::string& pattern, const RE2::Options& options)
    : plain_(pattern, options) {
    static const SharedSyntax shared;
    const bool foldsAlike =
        options.case_sensitive() || (isAllAscii(pattern) && pattern.find("\\p") == std::string::npos);
    if (!plain_.ok() || options.never_nl() || !foldsAlike || !RE2::FullMatch(pattern, shared.any))
        return;
    int error = 0;
    size_t errorOffset = 0;
    const uint32_t flags = PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | (options.dot_nl() ? PCRE2_DOTALL : 0) |
                           (options.case_sensitive() ? 0 : PCRE2_CASELESS);
    const std::shared_ptr<pcre2_code> code(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()),
                                                         pattern.size(), flags, &error, &errorOffset,
                                                         nullptr),
                                           pcre2_code_free);
    if (code && pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE) == 0)
        machineCode_ = code;
    longestText_ = shared.mayReread(pattern) ? longestRereadText : longestBacktrackedText;
    agreesOnPlaces_ = RE2::FullMatch(pattern, shared.straight);
}

bool CompiledRegex::suitsMachineCode(std::string_view text, bool wantsGroups) const {
    return machineCode_ && !text.empty() && text.size() <= longestText_ && (agreesOnPlaces_ || !wantsGroups);
}

bool CompiledRegex::find(std::string_view text, size_t from, std::span<re2::StringPiece> groups) const {
    if (suitsMachineCode(text, !groups.empty())) {
        if (const std::optional<bool> found = findByMachineCode(text, from, groups))
            return *found;
    }
    return plain_.Match({text.data(), text.size()}, from, text.size(), RE2::UNANCHORED, groups.data(),
                        static_cast<int>(groups.size()));
}

std::optional<bool> CompiledRegex::findByMachineCode(std::string_view text, size_t from,
                                                     std::span<re2::StringPiece> groups) const {
    thread_local const MatchRoom roomOfThread;
    const MatchRoom& room = roomOfThread;
    const int found = pcre2_jit_match(machineCode_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                                      text.size(), from, 0, room.data.get(), room.context.get());
    // In a straight pattern every group takes part.
    for (size_t group = 0; found >= 0 && group < groups.size(); ++group)
        groups[group] = {text.data() + room.offsets[2 * group],
                         room.offsets[2 * group + 1] - room.offsets[2 * group]};
    return found >= 0 || found == PCRE2_ERROR_NOMATCH ? std::optional(found >= 0) : std::nullopt;
}

}
