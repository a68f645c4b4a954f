#include "connections/formats/csv/spreadsheet_formula.h"

#include <re2/re2.h>

#include <string>

namespace rowflow {

bool matchesFormula(std::string_view text) {
    const size_t start = text.find_first_not_of(" \t\r\n");
    if (start == std::string_view::npos ||
        std::string_view("=+-@").find(text[start]) == std::string_view::npos)
        return false;

    static const RE2 formula(
        [] {
            const std::string name = R"([a-zA-Z\x80-\xFF_][a-zA-Z\x80-\xFF\d_.]*)";
            const std::string cell = R"(\$?[A-Za-z]{1,3}\$?\d+)";
            // What may come before a call: operands with operators between them, unlike the words of a
            // sentence.
            const std::string operand =
                R"((?:"[^"]*")+|[a-zA-Z\x80-\xFF\d_.$#?]+|)" + cell + R"((?:\s+)" + cell + ")+";
            const std::string lead =
                R"((?:[-+*/^&=<>@%:;,(){}\s]|(?:)" + operand + R"()\s*[-+*/^&=<>%:;,)}])*)";
            // Brackets around mere words, as in "- item(s)", call nothing.
            const std::string arguments = R"(\((?:\)|[a-zA-Z\x80-\xFF ]*[^a-zA-Z\x80-\xFF )]))";
            const std::string function =
                lead + name + "(?:" + arguments + R"(|\s+\(\s*(?:"|)" + name + R"(\()))";
            const std::string afterEquals = R"(=(?:.*[a-zA-Z\x80-\xFF\d][(]|)" + lead + name +
                                            R"(\s+\(|.*[a-zA-Z\x80-\xFF\d'\]]![a-zA-Z\x80-\xFF\d$_]))";
            const std::string program = R"(.*\|.*![a-zA-Z\x80-\xFF\d'"$_])";
            const std::string sheet = R"(.*(?:[a-zA-Z\x80-\xFF\d'\]]!(?:)" + cell +
                                      R"(|\$?[A-Za-z]+:\$?[A-Za-z])|'#\$?[a-zA-Z\x80-\xFF']))";
            return "(?s)^(?:" + function + "|" + afterEquals + "|" + program + "|" + sheet + ")";
        }(),
        RE2::Latin1);
    return RE2::PartialMatch({text.data() + start, text.size() - start}, formula);
}

}
