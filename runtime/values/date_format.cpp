#include "runtime/values/date_format.h"

#include "runtime/text/ascii.h"
#include "runtime/values/time_pattern.h"
#include "runtime/values/time_reader.h"

namespace rowflow {
namespace {

using Text = std::string_view;

bool startsWithWord(Text text, Text word) {
    return equalIgnoringAsciiCase(text.substr(0, word.size()), word);
}

bool hasWord(Text text, Text word) {
    return lowerAscii(text).find(word) != std::string::npos;
}

/// Turns Excel's codes into those of a pattern, and leaves a pattern's own as they are.
class FormatTranslator {
public:
    explicit FormatTranslator(Text format)
        : rest_(format), hasMeridiem_(hasWord(format, "am") || hasWord(format, "pm") ||
                                      hasWord(format, "a.m.") || hasWord(format, "p.m.")),
          hasDayOfMonth_(hasWord(format, "m")) {}

    std::string translate() {
        while (!rest_.empty()) {
            if (!copyQuoted() && !translateWord() && !copyOwnCode())
                translateRun();
        }
        return pattern_;
    }

private:
    bool append(Text code, size_t taken) {
        pattern_ += code;
        rest_.remove_prefix(taken);
        return true;
    }

    bool copyQuoted() {
        if (rest_[0] == '\\' && rest_.size() > 1 && rest_[1] != '"')
            return append(std::string{'"', rest_[1], '"'}, 2);
        const size_t end = rest_.find(rest_[0], 1);
        if ((rest_[0] != '"' && rest_[0] != '\'') || end == Text::npos)
            return false;
        return append('"' + std::string(rest_.substr(1, end - 1)) + '"', end + 1);
    }

    bool translateWord() {
        if (startsWithWord(rest_, "am/pm"))
            return append("AM", 5);
        if (rest_[0] == '[' || rest_[0] == ']')
            return append("", 1);
        // The fraction of a second, as Excel and Java spell it.
        if (const size_t end = std::min(rest_.find_first_not_of("0S", 1), rest_.size());
            rest_[0] == '.' && end > 1 && pattern_.ends_with("SS"))
            return append(".US", end);
        return false;
    }

    bool copyOwnCode() {
        for (const Text code :
             {"month", "mon", "mi",  "ms",  "hh24", "hh12", "day",  "dy",   "am", "pm", "a.m.", "p.m.",
              "fm",    "tm",  "tzh", "tzm", "th",   "ad",   "iyyy", "iddd", "id", "rm", "us",   "ssss"}) {
            if (!startsWithWord(rest_, code) || (code == "dy" && startsWithWord(rest_, "dyy")))
                continue;
            followsHours_ = code.starts_with("hh");
            return append(rest_.substr(0, code.size()), code.size());
        }
        return false;
    }

    void translateRun() {
        const char letter = lowerAscii(rest_[0]);
        size_t size = 1;
        // The last M of HHMMMI is not Excel's.
        while (size < rest_.size() && lowerAscii(rest_[size]) == letter &&
               !startsWithWord(rest_.substr(size), "mi") && !startsWithWord(rest_.substr(size), "mon"))
            ++size;
        const Text code = codeFor(letter, size);
        followsHours_ = isAsciiLetter(letter) ? letter == 'h' : followsHours_;
        append(code, size);
    }

    Text codeFor(char letter, size_t size) const {
        switch (letter) {
        case 'm':
            if (size > 2)
                return size == 3 ? "Mon" : "Month";
            return followsHours_ || startsWithWord(rest_.substr(size), ":s") ? "MI" : "MM";
        case 'd':
            if (!hasDayOfMonth_ || (size == 3 && !hasOtherDay()))
                return rest_.substr(0, size);
            return size <= 2 ? "DD" : size == 3 ? "Dy" : "Day";
        case 'h':
            return hasMeridiem_ ? "HH12" : "HH24";
        case 's':
            return "SS";
        case 'y':
            return Text("YYYY").substr(0, size);
        default:
            return rest_.substr(0, size);
        }
    }

    /// Without one, DDD is the day of the year and not of the week.
    bool hasOtherDay() const { return hasWord(pattern_, "dd") || hasWord(rest_.substr(3), "d"); }

    Text rest_;
    bool hasMeridiem_;
    bool hasDayOfMonth_;
    bool followsHours_ = false;
    std::string pattern_;
};

}

std::string asTimePattern(Text format) {
    return FormatTranslator(format).translate();
}

DateOrder dateOrderOf(Text pattern) {
    const std::string small = lowerAscii(pattern);
    const size_t day = small.find("dd");
    const size_t month = small.find("mm");
    if (day == std::string::npos || month == std::string::npos || small.find("yy") < std::min(day, month))
        return DateOrder::Unknown;
    return day < month ? DateOrder::DayFirst : DateOrder::MonthFirst;
}

std::optional<ParsedTime> parseByFormat(Text text, const Spelling& spelling) {
    text = trimAscii(text);
    if (const auto whole = parseWithPattern(text, spelling.dateFormat))
        return whole;
    const size_t colon = text.find(':');
    const size_t gap = colon == Text::npos ? colon : text.find_last_of(" T", colon);
    if (gap == Text::npos || gap == 0)
        return std::nullopt;
    const auto date =
        parseWithPattern(text.substr(0, text[gap - 1] == ',' ? gap - 1 : gap), spelling.dateFormat);
    if (!date || date->hasTime)
        return std::nullopt;
    return TimeReader(text.substr(gap + 1), spelling.americanZones).readAfter(dateOf(date->micros));
}

std::optional<int64_t> parseClockByFormat(Text text, Text pattern) {
    if ((!startsWithWord(pattern, "hh") && !startsWithWord(pattern, "mi")) || hasWord(pattern, "yy"))
        return std::nullopt;
    // A pattern reads nothing without a year, and this one starts at zero.
    const auto time =
        parseWithPattern("1970 " + std::string(trimAscii(text)), "YYYY " + std::string(pattern));
    return time && !time->hasZone ? std::optional(time->micros) : std::nullopt;
}

}
