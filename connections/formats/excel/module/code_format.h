#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// A number format that shows whole numbers as codes: `00000`, `"INV-"0000`, `[<=99999]00000;00000-0000`.
class CodeFormat {
public:
    /// The most that a format adds to the digits.
    static constexpr size_t longest = 64;

    CodeFormat() = default;
    explicit CodeFormat(std::string_view format);

    /// True for any other format.
    bool empty() const { return sections_.empty(); }
    /// Writes the code for a number in the standard spelling. Null where it is shown as no code.
    char* spell(std::string_view number, char* out) const;

private:
    struct Section {
        /// Such as "<=", or empty.
        std::string comparison;
        double limit = 0;
        /// Its text, with a control character for each digit. Empty unless it shows a code.
        std::string pattern;

        bool appliesTo(double number) const;
    };

    static Section takeSection(std::string_view& format);

    std::vector<Section> sections_;
};

}
