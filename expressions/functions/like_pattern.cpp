#include "expressions/functions/like_pattern.h"

#include "expressions/functions/characters.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// A byte that UTF-8 never holds.
constexpr char anyCharacter = '\xFF';
constexpr size_t noMatch = std::string_view::npos;

}

LikePattern::LikePattern(std::string_view pattern) : stretches_(1) {
    for (size_t at = 0; at < pattern.size(); ++at) {
        Stretch& stretch = stretches_.back();
        if (pattern[at] == '%') {
            stretches_.emplace_back();
        } else if (pattern[at] == '_') {
            stretch.text += anyCharacter;
            stretch.isPlain = false;
        } else if (pattern[at] == '\\' && ++at == pattern.size()) {
            throw Error("The pattern {} ends with its escape character. Write that twice to match it.",
                        inQuotes(pattern));
        } else {
            stretch.text += pattern[at];
        }
    }
}

size_t LikePattern::Stretch::endOfMatchAt(std::string_view subject, size_t at) const {
    for (const char c : text) {
        if (at == subject.size() || (c != subject[at] && c != anyCharacter))
            return noMatch;
        at = c == anyCharacter ? afterCharacter(subject, at) : at + 1;
    }
    return at;
}

size_t LikePattern::Stretch::endOfFirstMatch(std::string_view subject) const {
    if (isPlain) {
        const size_t found = findIn(subject, text);
        return found == noMatch ? noMatch : found + text.size();
    }
    for (size_t at = 0; at < subject.size(); at = afterCharacter(subject, at)) {
        if (const size_t end = endOfMatchAt(subject, at); end != noMatch)
            return end;
    }
    return noMatch;
}

bool LikePattern::Stretch::matchesEndOf(std::string_view subject) const {
    if (isPlain)
        return subject.ends_with(text);
    size_t at = subject.size();
    for (auto c = text.rbegin(); c != text.rend(); ++c) {
        if (at == 0 || (*c != subject[at - 1] && *c != anyCharacter))
            return false;
        at = *c == anyCharacter ? beforeCharacter(subject, at) : at - 1;
    }
    return true;
}

bool LikePattern::matches(std::string_view text) const {
    size_t end = stretches_.front().endOfMatchAt(text, 0);
    if (stretches_.size() == 1)
        return end == text.size();
    // The earliest place for each stretch leaves the most for the rest, so nothing is ever tried again.
    for (size_t i = 1; end != noMatch; ++i) {
        text.remove_prefix(end);
        if (i + 1 == stretches_.size())
            return stretches_[i].matchesEndOf(text);
        end = stretches_[i].endOfFirstMatch(text);
    }
    return false;
}

}
