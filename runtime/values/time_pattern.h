#pragma once

#include "runtime/values/time_text.h"

#include <vector>

namespace rowflow {

/// A pattern in PostgreSQL's notation, such as "DD/MM/YYYY HH24:MI". Any text is a valid pattern.
class TimePattern {
public:
    enum class Fit : uint8_t {
        /// All of the text and all of the pattern, with the same separators and a full year for YYYY.
        Strict,
        /// As TO_DATE: any separator stands for any other, and either side may end early.
        Loose,
    };

    explicit TimePattern(std::string_view pattern);
    TimePattern(const TimePattern&) = delete;
    ~TimePattern();

    const std::string& text() const { return text_; }
    bool hasZone() const;

    /// Nothing if the text does not fit, or names no real time. Without `applyZone` an offset is ignored.
    std::optional<ParsedTime> parse(std::string_view text, Fit fit, bool applyZone = true) const;

    /// The most bytes that `write` needs.
    size_t room() const;

    /// Returns the end. `zone` is what TZ shows without an offset.
    char* write(char* out, int64_t micros, std::string_view zone, int offsetMinutes = 0) const;

    struct Part;

private:
    std::string text_;
    std::vector<Part> parts_;
};

/// Reads all of `text` by a pattern, as `TimePattern::Fit::Strict`.
std::optional<ParsedTime> parseWithPattern(std::string_view text, std::string_view pattern);

}
