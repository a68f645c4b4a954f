#include "expressions/functions/characters.h"
#include "expressions/functions/compiled_regex.h"
#include "runtime/columns/convert.h"
#include "tests/expressions/dice.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

namespace rowflow::test {

/// Each short cut of the text functions against the plain way.
class TextPathsTest : public QObject {
    Q_OBJECT

    Dice dice_;

private slots:
    void init() { dice_ = {}; }

    void partsAreFoundAsByTheStandardLibrary() {
        for (int round = 0; round < 30'000; ++round) {
            const std::string text = dice_.textOf({"a", "b", "é", "ccccccc"}, 20);
            const std::string part = dice_.textOf({"a", "b", "é"}, 4);
            // What follows a cell is not part of it, and here would match.
            const std::string padded = text + part + std::string(textPadding, 'a');
            QCOMPARE(findIn({padded.data(), text.size()}, part), text.find(part));
        }
    }

    void bothRegexLibrariesAgree() {
        const Choices atoms = {"a",
                               "b",
                               "k",
                               "é",
                               ".",
                               "\\.",
                               "\\d",
                               "\\D",
                               "[ab]",
                               "[^a]",
                               "[a-k]",
                               "[^k-]",
                               "[[:space:]]",
                               "[a[:^space:]]",
                               "[\\pL\\p{Nd}_]",
                               "\\n",
                               "-",
                               " "};
        const Choices repeats = {"", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}"};
        int compared = 0;
        for (int round = 0; round < 1500; ++round) {
            const auto sequence = [&] {
                std::string text;
                for (size_t count = dice_.below(3); count > 0; --count)
                    text += dice_.oneOf(atoms) + dice_.oneOf(repeats);
                return text + dice_.oneOf({"", "", "", "", "", "", "^", "$", "\\b", "\\z", "|"});
            };
            std::string pattern = sequence() + '(';
            pattern += sequence() + ')';
            pattern += dice_.oneOf({"", "", "", "", "?", "*"});
            pattern += sequence();
            RE2::Options options;
            options.set_longest_match(true);
            options.set_dot_nl(true);
            options.set_case_sensitive(round % 3 > 0);
            const CompiledRegex regex(pattern, options);

            for (int trial = 0; trial < 40; ++trial) {
                const std::string text = dice_.textOf(
                    {"a", "a", "b", "B", "k", "\u212A", "é", "É", "7", ".", "-", " ", "\n", "\v", "\r"}, 8);
                const size_t from = text.empty() || trial % 2 == 0 ? 0 : afterCharacter(text, 0);
                std::array<re2::StringPiece, 2> quick;
                std::array<re2::StringPiece, 2> plain;
                const bool found =
                    regex.plain().Match(text, from, text.size(), RE2::UNANCHORED, plain.data(), 2);
                const auto isSame = [&](size_t group) {
                    return quick[group].data() == plain[group].data() &&
                           quick[group].size() == plain[group].size();
                };
                const bool withGroups = regex.suitsMachineCode(text, true);
                const std::optional<bool> quickly =
                    regex.suitsMachineCode(text, false)
                        ? regex.findByMachineCode(text, from, std::span(quick).first(withGroups ? 2 : 0))
                        : std::nullopt;
                QVERIFY2(!quickly ||
                             (*quickly == found && (!found || !withGroups || (isSame(0) && isSame(1)))),
                         fmt::format("{} in {}", pattern, text).c_str());
                compared += quickly ? 1 : 0;
            }
        }
        QVERIFY(compared > 30'000);
    }

    void aPatternThatBacktracksForEverStillHasItsAnswer() {
        const CompiledRegex regex("^(a+)+b|c$", {});
        const std::string text = std::string(200, 'a') + 'c';
        QVERIFY(regex.suitsMachineCode(text, false));
        QVERIFY(!regex.findByMachineCode(text, 0, {}));
        QVERIFY(regex.isFoundIn(text));
        QVERIFY(!regex.isFoundIn(text + 'd'));
    }

    void aLongTextGoesToMachineCodeOnlyIfItIsNotReread() {
        const auto suits = [](const char* pattern, size_t size) {
            return CompiledRegex(pattern, {}).suitsMachineCode(std::string(size, 'a'), false);
        };
        for (const char* pattern : {"[a-z ]{2,}\\d", "a.*b", "x\\.[^,]+", "(?:ab)+c", "^a|\\D+b"})
            QVERIFY2(suits(pattern, 100) && !suits(pattern, 450), pattern);
        for (const char* pattern : {"^.*b", "(a|b) [a-z]+ c", "\\.+ ?(?:b)?", "\\)+[.*]+"})
            QVERIFY2(suits(pattern, 450) && !suits(pattern, 5000), pattern);
    }

    void shortDistancesAgreeWithTheWholeTable() {
        Choices left;
        Choices right;
        for (int round = 0; round < 2000; ++round) {
            left.push_back(dice_.textOf({"a", "b", "c"}, 70));
            right.push_back(dice_.textOf({"a", "b", "c"}, 70));
        }
        // The same letter before both changes no distance, and one that is not ASCII takes the long way.
        const SampleTable table = SampleTable().add("a", {}, left).add("b", {}, right);
        COMPARE_TEXT(table.results("LEVENSHTEIN(a, b)"), table.results("LEVENSHTEIN('é' || a, 'é' || b)"));
        COMPARE_TEXT(table.results("JARO_WINKLER(a, b)"),
                     table.results("JARO_WINKLER(REPLACE(a, 'a', 'é'), REPLACE(b, 'a', 'é'))"));
    }

    void textThatIsTakenAsNormalIsSo() {
        Choices texts;
        for (char32_t code = 0x80; code < 0xD800; code += code < 0x3400 ? 1 : 13) {
            for (const char32_t before : {U'e', U'\u304B', U'\uAC00'})
                texts.push_back(QString::fromStdU32String({before, code}).toStdString());
        }
        // A lone accent in front makes a text take the long way.
        const SampleTable table = SampleTable().add("t", {}, texts);
        COMPARE_TEXT(table.results("NORMALIZE(t)"), table.results("SUBSTR(NORMALIZE(CHR(769) || t), 2)"));
    }
};

ROWFLOW_SUITE(TextPathsTest)

}

#include "text_paths_test.moc"
