#include "expressions/functions/decimal_powers.h"
#include "expressions/functions/letter_case.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/short_decimals.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"
#include "tests/expressions/dice.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

#include <boost/multiprecision/cpp_dec_float.hpp>

#include <charconv>
#include <cmath>

namespace rowflow::test {
namespace {

class ExpressionDice : public Dice {
public:
    /// Replaces each # by a number, $ by a text and ? by a truth, over the columns @a, @b and @t.
    std::string expand(std::string_view form, int depth) {
        static const std::map<char, std::pair<Choices, Choices>> grammar = {
            {'#',
             {{"@a", "@b", "0", "2.5", "NULL::int"},
              {"(# + #)", "(# * #)", "(# / #)", "(# % #)", "ROUND(#, 1)", "COALESCE(#, #)", "NULLIF(#, #)",
               "GREATEST(#, #, #)", "TRY(#)", "LENGTH($)", "CASE WHEN ? THEN # WHEN ? THEN # END",
               "CASE # WHEN # THEN # ELSE # END", "CAST($ AS decimal)"}}},
            {'$',
             {{"@t", "'é'", "''"},
              {"UPPER($)", "($ || #)", "CONCAT($, $)", "LEFT($, #)", "COALESCE($, $)",
               "CASE WHEN ? THEN $ ELSE $ END"}}},
            {'?',
             {{"(@a > 1)", "(@b IS NULL)", "TRUE"},
              {"(? AND ?)", "(? OR ? OR ?)", "(NOT ?)", "(# < #)", "(# IN (#, 2.50, 7))",
               "(# BETWEEN # AND #)", "(# IS DISTINCT FROM #)", "($ LIKE $)", "($ ~ $)", "($ IS NULL)"}}}};
        std::string text;
        for (const char c : form) {
            const auto rule = grammar.find(c);
            if (rule == grammar.end())
                text += c;
            else
                text += expand(oneOf(depth == 0 || below(4) == 0 ? rule->second.first : rule->second.second),
                               std::max(depth - 1, 0));
        }
        return text;
    }
};

std::string replaced(const std::string& text, const char* from, const std::string& to) {
    return QString::fromStdString(text).replace(from, QString::fromStdString(to)).toStdString();
}

bool identical(const Decimal& a, const Decimal& b) {
    return a.units == b.units && a.scale == b.scale;
}

const Choices numbers = {"0", "2", "2.50", "-7", "NULL", "99999999999999999999.5"};
const Choices texts = {"", "3", "é", "NULL", "a%", "Zoë and a text of more than thirty-two bytes"};

}

class FastPathsTest : public QObject {
    Q_OBJECT

    ExpressionDice dice_;

private slots:
    void init() { dice_ = {}; }

    void batchSizeChangesNothing() {
        constexpr size_t rows = 24;
        Choices withStrays = numbers;
        withStrays.emplace_back("many");
        const SampleTable table = SampleTable()
                                      .add("a", guessedType(Type::Decimal), dice_.cellsOf(withStrays, rows))
                                      .add("b", {Type::Decimal}, dice_.cellsOf(numbers, rows))
                                      .add("t", {}, dice_.cellsOf(texts, rows));
        for (int round = 0; round < 600; ++round) {
            const std::string text = replaced(dice_.expand(dice_.oneOf({"#", "$", "?"}), 4), "@", "");
            const ExpressionPtr expression = table.compile(text);
            const Choices together = outcomes(*expression, table.batch, true);
            for (size_t row = 0; row < rows; ++row)
                QVERIFY2(outcomes(*expression, slice(table.batch, row, 1), true)[0] == together[row],
                         text.c_str());
        }
    }

    void constantsFoldToWhatColumnsGive() {
        const auto literal = [](const std::string& cell, const char* type) {
            return fmt::format("CAST({} AS {})", cell == "NULL" ? cell : "'" + cell + "'", type);
        };
        for (int round = 0; round < 2000; ++round) {
            const std::string form = dice_.expand(dice_.oneOf({"#", "$", "?"}), 3);
            const Choices row = {dice_.oneOf(numbers), dice_.oneOf(numbers), dice_.oneOf(texts)};
            const SampleTable table = SampleTable()
                                          .add("a", {Type::Decimal}, {row[0]})
                                          .add("b", {Type::Decimal}, {row[1]})
                                          .add("t", {}, {row[2]});
            std::string constant = replaced(form, "@a", literal(row[0], "decimal"));
            constant = replaced(constant, "@b", literal(row[1], "decimal"));
            constant = replaced(constant, "@t", literal(row[2], "text"));
            COMPARE_TEXT(constant + " is " + table.results(constant),
                         constant + " is " + table.results(replaced(form, "@", "")));
        }
    }

    void asciiShortCutsAgreeWithUnicode() {
        for (int round = 0; round < 3000; ++round) {
            const Choices ascii = {"@", "A", "Z", "[", "`", "a", "z", "{", " "};
            const std::string text = dice_.textOf(ascii, 40) +
                                     dice_.textOf({"É", "ß", "Ⱥ", "😀", "я", "Σ", "ı", "ⱥ", "山"}, round % 9) +
                                     dice_.textOf(ascii, 40);
            // What follows a cell is not part of it, and here is not ASCII.
            const std::string padded = text + std::string(textPadding, '\xC3');
            const std::string_view cell(padded.data(), text.size());
            char fast[256];
            char plain[256];
            COMPARE_TEXT(std::string(fast, writeCellInCase<LetterCase::Lower>(fast, cell)),
                         std::string(plain, writeInCase(plain, text, LetterCase::Lower)));
            COMPARE_TEXT(std::string(fast, writeCellInCase<LetterCase::Upper>(fast, cell)),
                         std::string(plain, writeInCase(plain, text, LetterCase::Upper)));
            const std::u32string codes = QString::fromStdString(text).toStdU32String();
            const size_t count = dice_.below(90);
            QCOMPARE(characterCount(cell), std::ssize(codes));
            QCOMPARE(QString::fromUtf8(firstCharacters(cell, static_cast<int64_t>(count))),
                     QString::fromStdU32String(codes.substr(0, count)));
        }
    }

    void likeAgreesWithRegularExpressions() {
        for (int round = 0; round < 2000; ++round) {
            const std::string text = dice_.textOf({"a", "é"}, 7);
            const std::string pattern = dice_.textOf({"a", "é", "%", "_"}, 6);
            const std::string regex = replaced(replaced(pattern, "%", ".*"), "_", ".");
            const std::string both =
                fmt::format("('{0}' LIKE '{1}') = ('{0}' ~ '^{2}$')", text, pattern, regex);
            QVERIFY2(SampleTable().results(both) == "true", both.c_str());
        }
    }

    void narrowDecimalsAgreeWithWideOnes() {
        for (int round = 0; round < 50'000; ++round) {
            const Decimal a = dice_.narrowDecimal();
            const Decimal b = dice_.narrowDecimal();
            Decimal wide{};
            QVERIFY(decimals::addWide(a, b, wide) && identical(wide, decimals::addNarrow(a, b)));
            QVERIFY(decimals::addWide(a, decimals::negate(b), wide) &&
                    identical(wide, decimals::addNarrow(a, b, true)));
            QVERIFY(decimals::multiplyWide(a, b, wide) && identical(wide, decimals::multiplyNarrow(a, b)));
            QCOMPARE(decimals::compare(a, b), decimals::compareWide(a, b));

            // The same values with nineteen more zeros take the long way through division and rounding.
            const auto padded = [](const Decimal& value) {
                return Decimal{value.units * powersOfTen[19], value.scale + 19};
            };
            Decimal narrow{};
            const auto rounding = static_cast<decimals::Rounding>(round % 4);
            const int64_t places = static_cast<int64_t>(dice_.below(20)) - 5;
            QVERIFY(decimals::round(a, places, rounding, narrow) &&
                    decimals::round(padded(a), places, rounding, wide) && identical(narrow, wide));
            if (const Decimal divisor{b.units, a.scale}; b.units != 0)
                QVERIFY(identical(padded(decimals::remainder(a, divisor)),
                                  decimals::remainder(padded(a), padded(divisor))));
            if (b.units != 0)
                QVERIFY(decimals::divide(a, b, narrow) && decimals::divide(padded(a), padded(b), wide) &&
                        identical(narrow, wide));
        }
    }

    void rootsAndLogarithmsAreRightToTheLastDigit() {
        using Long = boost::multiprecision::cpp_dec_float_100;
        const auto exactly = [](const Decimal& value) {
            char text[maxSpelledSize];
            return Long(std::string(text, writeValue(text, value)));
        };
        const auto isNearest = [&](const std::optional<Decimal>& result, const Long& truth) {
            return result && abs(exactly(*result) - truth) <= exactly({5, result->scale + 1});
        };
        for (int round = 0; round < 1500; ++round) {
            const Decimal x{dice_.below(powersOfTen[1 + round % 17]) + 1,
                            static_cast<int32_t>(dice_.below(9))};
            const Decimal small{dice_.below(2000) + 1, 3};
            QVERIFY(isNearest(decimals::squareRoot(x), sqrt(exactly(x))));
            const Long logarithm = log(exactly(x));
            QVERIFY(isNearest(decimals::naturalLogarithm(x), logarithm));
            QVERIFY(isNearest(decimals::exponential(small), exp(exactly(small))));
            QVERIFY(isNearest(decimals::power(x, small), exp(logarithm * exactly(small))));
            const Decimal wide{x.units * x.units + 1, x.scale + 12};
            QVERIFY(isNearest(decimals::squareRoot(wide), sqrt(exactly(wide))));
            const Long ofWide = log(exactly(wide));
            QVERIFY(isNearest(decimals::naturalLogarithm(wide), ofWide));
            QVERIFY(isNearest(decimals::logarithm(wide, x), logarithm / ofWide));
        }
    }

    void floatsBecomeDecimalsOfFifteenDigits() {
        Choices floats;
        Choices expected;
        for (int round = 0; round < 30'000; ++round) {
            const double nudge = 1 + (static_cast<double>(dice_.below(5)) - 2) * 0x1p-52;
            const double value =
                nudge * nearestFloat(round % 4 == 0 ? Decimal{powersOfTen[dice_.below(20)], 5}
                                                    : dice_.narrowDecimal());
            char text[maxSpelledSize];
            floats.emplace_back(text, writeValue(text, value));
            expected.emplace_back(
                text, std::to_chars(text, std::end(text), value, std::chars_format::general, 15).ptr);
        }
        const SampleTable table =
            SampleTable().add("f", {Type::Float}, floats).add("d", {Type::Decimal}, expected);
        COMPARE_TEXT(table.results("CAST(f AS decimal)"), table.results("d"));
    }

    void shortNumbersAreReadLikeAnyOther() {
        int readQuickly = 0;
        int longOnes = 0;
        for (int round = 0; round < 400; ++round) {
            const Spelling spelling{".,"[round % 3]};
            const auto cells = makeColumn({.spelling = spelling}, round);
            for (size_t row = 0; row < cells->size(); ++row) {
                cells->setText(
                    row, dice_.textOf({"-"}, 1) + dice_.textOf({"1234", "0", "98765"}, row % 3) +
                             dice_.textOf(
                                 {"0", "1", "5", "9", "37", "82", "46", ".", ",", ":", "/", "é", "-"}, 6) +
                             dice_.textOf({"4050", "7"}, row % 4));
            }
            std::vector<Decimal> fast(cells->size());
            for (const uint32_t row : otherRows(parseShortDecimals(*cells, fast.data()), cells->size())) {
                const std::string text(cells->texts()[row]);
                Decimal plain{};
                QVERIFY2(parseAnyDecimal(text, spelling, plain) && identical(fast[row], plain) &&
                             !isDigitCode(text),
                         text.c_str());
                ++readQuickly;
                longOnes += text.size() > 8 ? 1 : 0;
            }
        }
        QVERIFY(longOnes > 1000);
        QVERIFY(readQuickly > 5000);
    }

    void isoTimesAreReadLikeAnyOther() {
        for (int round = 0; round < 20'000; ++round) {
            std::string text = dice_.oneOf({"2024-02-29", "2026-12-31 23:59:59", "0001-01-01T00:00:00Z"});
            text[dice_.below(text.size())] = "0123469-:TZ /"[dice_.below(13)];
            // Spaces in front keep the text from the short cut.
            const auto fast = parseTime(text, {});
            const auto plain = parseTime("            " + text, {});
            QVERIFY2(fast.has_value() == plain.has_value(), text.c_str());
            QVERIFY2(!fast || (fast->micros == plain->micros && fast->hasTime == plain->hasTime &&
                               fast->hasZone == plain->hasZone),
                     text.c_str());
        }
    }
};

ROWFLOW_SUITE(FastPathsTest)

}

#include "fast_paths_test.moc"
