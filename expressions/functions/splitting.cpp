#include "expressions/functions/characters.h"
#include "expressions/functions/families.h"
#include "expressions/functions/regex.h"
#include "expressions/functions/seeking.h"
#include "runtime/functions/row_body.h"
#include "runtime/values/json.h"

namespace rowflow {
namespace {

/// Writes parts of one text as a JSON array, which is the call's result.
class PartsArray {
public:
    /// At worst each byte is escaped, or ends a part that is written as null and a comma.
    PartsArray(Call& call, Text whole)
        : call_(call), start_(call.startText(jsonStringRoom(whole.size()) + 3 * whole.size() + 8)),
          out_(start_) {}

    void add(std::optional<Text> part) {
        *out_++ = ',';
        out_ = part ? writeJsonString(out_, *part) : std::copy_n("null", 4, out_);
    }

    JsonText finish() {
        out_ = std::max(out_, start_ + 1);
        *start_ = '[';
        *out_++ = ']';
        return {call_.finishText(out_)};
    }

private:
    Call& call_;
    char* start_;
    char* out_;
};

JsonText splitAtText(Call& call, Text text, std::optional<Text> separator, std::optional<Text> nullWord) {
    PartsArray parts(call, text);
    const auto add = [&](Text part) { parts.add(part == nullWord ? std::nullopt : std::optional(part)); };
    if (!separator || text.empty()) {
        while (!text.empty())
            add(takeCharacter(text));
        return parts.finish();
    }
    for (size_t found = 0; !separator->empty() && (found = findIn(text, *separator)) != Text::npos;) {
        add(text.substr(0, found));
        text.remove_prefix(found + separator->size());
    }
    add(text);
    return parts.finish();
}

JsonText splitAtMatches(Call& call, Text text, const CompiledRegex& regex) {
    PartsArray parts(call, text);
    size_t start = 0;
    for (RegexMatches matches(regex, text, 0, 0); start < text.size() && matches.next();) {
        const size_t found = matches.group(0).data() - text.data();
        // An empty match splits nothing at either end of a part.
        if (matches.group(0).empty() && (found == start || found == text.size()))
            continue;
        parts.add(text.substr(start, found - start));
        start = found + matches.group(0).size();
    }
    parts.add(text.substr(start));
    return parts.finish();
}

}

void addSplittingFunctions(FunctionRegistry& functions) {
    functions.family("Text").add(
        {"STRING_TO_ARRAY(text, separator [, null_text])",
         "The parts between separators, as a JSON array. A NULL separator gives each character.",
         "STRING_TO_ARRAY('a;b;-', ';', '-')", R"(["a","b",null])"},
        {seeking(rowBody([](Call& call, Text text, std::optional<Text> separator) {
             return splitAtText(call, text, separator, std::nullopt);
         })),
         seeking(
             rowBody([](Call& call, Text text, std::optional<Text> separator, std::optional<Text> nullWord) {
                 return splitAtText(call, text, separator, nullWord);
             }))});
    functions.family("Patterns")
        .add({"REGEXP_SPLIT_TO_ARRAY(text, pattern [, flags])", "The parts between matches, as a JSON array.",
              "REGEXP_SPLIT_TO_ARRAY('a, b;c', '[,;] *')", R"(["a","b","c"])"},
             {seeking(rowBody([](Call& call, Text text, const Regex& regex, const RegexFlags& flags) {
                          return splitAtMatches(call, text, regex.with(flags));
                      }).withDefaults({""}))});
}

}
