#include "expressions/functions/compiled_regex.h"

#include "runtime/text/ascii.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <chrono>

namespace rowflow {
namespace {

// Together these bound the time that PCRE2 can spend on backtracking before RE2 takes over.
constexpr size_t longestBacktrackedText = 4096;
constexpr uint32_t mostBacktrackingSteps = 500;

/// The patterns that mean the same to both libraries.
struct SharedSyntax {
    const std::string character = R"((?:[^\\\[\]-]|\\[[:punct:]tnr]))";
    const std::string named = R"(\\[dD]|\\p(?:L|\{(?:Nd|Lu|Ll)\}))";
    const std::string set =
        R"(\[\^?(?:)" + character + "(?:-" + character + ")?|" + named + R"(|\[:\^?(?:space|digit):\])+-?\])";
    const std::string repeat = R"((?:[*+?]|\{\d+(?:,\d*)?\}))";
    const std::string sequence = R"((?:[^\\\[\](){}|*+?^$]|\\[[:punct:]tnr]|)" + named + '|' + set + ')' +
                                 repeat + R"(?|[\^$)]|\\[bAz]|\((?:\?:)?)";

    /// Without choices or repeated groups, the match that backtracking finds first is also the longest.
    const RE2 straight{"(?:" + sequence + ")*"};
    const RE2 any{"(?:" + sequence + R"(|\||\))" + repeat + ")*"};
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
    agreesOnPlaces_ = RE2::FullMatch(pattern, shared.straight);
}

bool CompiledRegex::suitsMachineCode(std::string_view text, bool wantsGroups) const {
    return machineCode_ && !text.empty() && text.size() <= longestBacktrackedText &&
           (agreesOnPlaces_ || !wantsGroups);
}

bool CompiledRegex::find(std::string_view text, size_t from, std::span<re2::StringPiece> groups) const {
    if (!usesMachineCode() || !suitsMachineCode(text, !groups.empty()))
        return findPlainly(text, from, groups);
    // While the machine code is behind, every search is a race, so that a slow pattern soon drops it.
    constexpr unsigned searchesToARace = 127;
    if (thread_local unsigned searches = 0;
        ++searches % searchesToARace == 0 || leadNanos_.load(std::memory_order_relaxed) <= 0)
        return race(text, from, groups);
    const std::optional<bool> found = findByMachineCode(text, from, groups);
    return found ? *found : findPlainly(text, from, groups);
}

bool CompiledRegex::findPlainly(std::string_view text, size_t from,
                                std::span<re2::StringPiece> groups) const {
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

bool CompiledRegex::race(std::string_view text, size_t from, std::span<re2::StringPiece> groups) const {
    using Clock = std::chrono::steady_clock;
    // RE2 builds its automaton as it goes, which it would have done by now if it did all the searches.
    findPlainly(text, from, groups);
    const Clock::time_point start = Clock::now();
    const bool finished = findByMachineCode(text, from, groups).has_value();
    const Clock::time_point between = Clock::now();
    const bool found = findPlainly(text, from, groups);
    const std::chrono::nanoseconds gain =
        (finished ? Clock::now() - between : Clock::duration()) - (between - start);
    // No single race decides, since the thread may have been interrupted in it.
    const int64_t step = std::max(gain.count(), -mostLeadNanos / 2) - 1;
    leadNanos_.store(std::min(leadNanos_.load(std::memory_order_relaxed) + step, mostLeadNanos),
                     std::memory_order_relaxed);
    return found;
}

}
