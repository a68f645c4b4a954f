#include "expressions/syntax/lexer.h"
#include "expressions/syntax/syntax.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string times(size_t count, std::string_view text) {
    std::string all;
    while (count-- > 0)
        all += text;
    return all;
}

}

class SyntaxTest : public QObject {
    Q_OBJECT

    SampleTable table_ = SampleTable().add("email", {}, {"a@b"}).add("n", {Type::Int}, {"1"});

private slots:
    void tokensHaveOffsetsEvenInUnfinishedText() {
        using Kind = Token::Kind;
        const std::vector<Token> tokens = tokenize("größe>=1.5e3 -- big\n|| # 'it''s");
        std::vector<Kind> kinds;
        kinds.reserve(tokens.size());
        for (const Token& token : tokens)
            kinds.push_back(token.kind);
        QCOMPARE(kinds, (std::vector{Kind::Word, Kind::Symbol, Kind::Number, Kind::Comment, Kind::Symbol,
                                     Kind::Unknown, Kind::String, Kind::End}));
        QCOMPARE(tokens[1].offset, size_t{7});
        QVERIFY(tokens[6].unfinished);
        COMPARE_TEXT(unquote(tokens[6]), "it's");
    }

    void anyNameCanBeQuoted() {
        COMPARE_TEXT(quoteName("größe_2"), "größe_2");
        for (const std::string name :
             {"Order Date", "a\"b", "null", "case", "2nd", "a.b", "current_date", " x"})
            COMPARE_TEXT(SampleTable().add(name, {}, {"here"}).results(quoteName(name)), "here");
    }

    void anUnknownNameGivesItsPlaceAndTheNearest() {
        try {
            table_.compile("'é' || emial");
            QFAIL("The expression was accepted.");
        } catch (const ExpressionError& error) {
            QCOMPARE(error.offset, size_t{8});
            QCOMPARE(error.size, size_t{5});
            VERIFY_MENTIONS(error.what(), "position 8");
            VERIFY_MENTIONS(error.what(), "Did you mean \"email\"?");
        }
    }

    void mistakesAreExplained() {
        const std::pair<const char*, const char*> mistakes[] = {
            {"", "Expected a value"},
            {"lowr(email)", "Did you mean \"LOWER\"?"},
            {"n +\n  * 2", "line 2, position 3"},
            {"Order Date", "double quotes"},
            {"LOWER(email", "Expected \")\""},
            {"'abc", "never closed"},
            {"1 < n < 3", "BETWEEN"},
            {"CASE WHEN TRUE THEN 1", "Expected END"},
            {"LEFT(email)", "LEFT(text, count)"},
            {"NULLIF(n)", "too few"},
            {"LOWER(*)", "in place of *"},
            {"n + TRUE", "int and bool"},
            {"n AND TRUE", "type bool is needed"},
            {"NOW() + 1", "INTERVAL"},
            {"CAST(n AS integr)", "Did you mean \"integer\"?"},
            {"PARAM('regoin')", "Did you mean \"region\"?"},
            {"DATE_TRUNC('mnth', NOW())", "Did you mean \"month\"?"},
            {"NOW() AT TIME ZONE 'Europe/Berln'", "Did you mean \"Europe/Berlin\"?"},
            {"NOW() AT TIME ZONE 'localtime'", "no time zone"},
            {"email ~ '(?=a)'", "not a regular expression"},
            {"email LIKE 'a\\'", "escape character"},
            {"DATE '2026-13-01'", "\"2026-13-01\" is not a valid date"},
            {"7 / (n - 1)", "7 cannot be divided by 0"},
            {"9223372036854775807 + n", "Cast one side to decimal"},
            {"(n / 3) * (n / 3) * (n / 3)", "ROUND"},
            {"TO_DATE(email, 'YYYY')", "\"a@b\""},
        };
        for (const auto& [text, explanation] : mistakes)
            VERIFY_MENTIONS(table_.problem(text), explanation);
    }

    void depthIsLimited() {
        COMPARE_TEXT(table_.results("n" + times(maxExpressionDepth - 1, " + n")), "500");
        COMPARE_TEXT(
            table_.results(times(maxExpressionDepth - 1, "ABS(") + "n" + times(maxExpressionDepth - 1, ")")),
            "1");
        for (const std::string& text : {"n" + times(20'000, " + n"), times(20'000, "(") + "n",
                                        times(20'000, "NOT ") + "n", "n" + times(20'000, "::int")})
            VERIFY_MENTIONS(table_.problem(text), "levels deep");
    }

    void longListsAreNotDeep() {
        COMPARE_TEXT(table_.results(times(2000, "n = 0 OR ") + "n = 1"), "true");
        COMPARE_TEXT(table_.results("CASE n " + times(2000, "WHEN 0 THEN 0 ") + "ELSE 7 END"), "7");
        COMPARE_TEXT(table_.results("n IN (" + times(10'000, "5, ") + "1)"), "true");
        COMPARE_TEXT(table_.results("GREATEST(" + times(1000, "n, ") + "2)"), "2");
    }

    void anOperandUsedTwiceIsEvaluatedOnce() {
        COMPARE_TEXT(table_.results(times(100, "NULLIF(") + "n" + times(100, ", 0)")), "1");
        COMPARE_TEXT(table_.results(times(100, "LEAST(2, ") + "n" + times(100, ", 3)")), "1");
        COMPARE_TEXT(table_.results(times(100, "(") + "n > 0" + times(100, ") BETWEEN FALSE AND TRUE")),
                     "true");
        COMPARE_TEXT(table_.results(times(100, "FALSE IS DISTINCT FROM (") + "n > 0" + times(100, ")")),
                     "true");
    }

    void workOnOneRowIsLimited() {
        for (const char* text : {"REPEAT(email, 9223372036854775807)", "LPAD(email, 2000000000, 'é')",
                                 "REPLACE(REPEAT('a', 9999), 'a', REPEAT('b', 9999))",
                                 "REGEXP_REPLACE(REPEAT('a', 9999), 'a', REPEAT('b', 9999), 'g')"})
            VERIFY_MENTIONS(table_.problem(text), "16 MB");
        VERIFY_MENTIONS(table_.problem("LEVENSHTEIN(REPEAT('a', 10001), 'b')"), "10000 characters");
        COMPARE_TEXT(table_.results("REPEAT('a', 5000) LIKE REPEAT('%a_', 50) || '%b'"), "false");
    }

    void jumbledTokensAreRefusedOrEvaluated() {
        const std::vector<Token> pieces =
            tokenize("n email 1 2.5 'a' NULL TRUE ( ( ) ) , + - * / || = < :: . [ ] int date AND NOT IS IN "
                     "LIKE ESCAPE BETWEEN CASE WHEN THEN END CAST AS FROM TRIM SUBSTRING EXTRACT POSITION "
                     "COALESCE INTERVAL ARRAY");
        std::mt19937 random(1);
        int accepted = 0;
        for (int round = 0; round < 10'000; ++round) {
            std::string text;
            for (size_t count = 1 + random() % 6; count > 0; --count)
                text.append(pieces[random() % pieces.size()].text).append(" ");
            try {
                accepted += static_cast<int>(outcomes(*table_.compile(text), table_.batch).size());
            } catch (const ExpressionError& error) {
                QVERIFY2(error.offset + error.size <= text.size(), text.c_str());
            }
        }
        QVERIFY(accepted > 100);
    }
};

ROWFLOW_SUITE(SyntaxTest)

}

#include "syntax_test.moc"
