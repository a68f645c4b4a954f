#include "runtime/columns/convert.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/date_format.h"
#include "runtime/values/json.h"
#include "runtime/values/number_text.h"
#include "tests/support/sample_rows.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string converted(const std::string& cell, Type type, const Spelling& spelling = {}) {
    RowErrors errors;
    const ColumnPtr values = convert(columnOf(guessedType(type, spelling), {cell}), type, errors, "c");
    return errors.empty() ? cellsOf(*values) : errors.inRowOrder().front().message;
}

bool isRefused(const std::string& cell, Type type, std::string_view words, const Spelling& spelling = {}) {
    return converted(cell, type, spelling).find(words) != std::string::npos;
}

}

class ValuesTest : public QObject {
    Q_OBJECT

private slots:
    void numbersAreExact() {
        for (const char* number :
             {"12.50", "-0.001", "9007199254740993", "0", "99999999999999999999999999999999999999"})
            COMPARE_TEXT(converted(number, Type::Decimal), number);
        COMPARE_TEXT(converted(" 1.5e3 ", Type::Decimal), "1500");
        COMPARE_TEXT(converted("25E-4", Type::Decimal), "0.0025");
        COMPARE_TEXT(converted("3.0", Type::Int), "3");
        COMPARE_TEXT(converted("0.1", Type::Float), "0.1");
        COMPARE_TEXT(converted("1e300", Type::Float), "1e+300");
        QVERIFY(isRefused("2.5", Type::Int, "whole number"));
        QVERIFY(isRefused("9223372036854775808", Type::Int, "64 bits"));
        for (const char* text :
             {"-", ".", "1e", "1.2.3", "--1", "1,5", "1e+-2", "999999999999999999999999999999999999999"})
            QVERIFY2(isRefused(text, Type::Decimal, "\"types\""), text);
    }

    void localNumbers() {
        COMPARE_TEXT(converted("1.234,50", Type::Decimal, {',', true}), "1234.50");
        COMPARE_TEXT(converted("1\u202F234\u202F567,5", Type::Decimal, {',', true}), "1234567.5");
        COMPARE_TEXT(converted("12,34,567.25", Type::Decimal, {'.', true}), "1234567.25");
        COMPARE_TEXT(converted("1,5", Type::Decimal, {0, true}), "1.5");
        QVERIFY(isRefused("1,234", Type::Decimal, "decimalMark", {0, true}));
        QVERIFY(isRefused("1,234", Type::Float, "decimalMark", {0, true}));
        QVERIFY(isRefused("1,23", Type::Decimal, "not a number", {'.', true}));
    }

    void theShortCutForNumbersAgreesWithTheFullParser() {
        std::mt19937 random(1);
        for (int i = 0; i < 50000; ++i) {
            std::string text(random() % 8, ' ');
            for (char& c : text)
                c = "0123456789012-.,e +"[random() % 19];
            const Spelling spelling{".,"[random() % 3], random() % 2 == 0};
            Decimal quick{}, full{};
            const bool parsed = parseDecimal(text, spelling, quick);
            QVERIFY2(parsed == parseAnyDecimal(text, spelling, full), text.c_str());
            QVERIFY2(!parsed || (quick.units == full.units && quick.scale == full.scale), text.c_str());
        }
    }

    void numbersOfAnyLengthAndScaleAreWrittenDigitForDigit() {
        std::mt19937_64 random(1);
        for (int i = 0; i < 50000; ++i) {
            const auto units = static_cast<int64_t>(random() >> (1 + random() % 63)) - 1;
            const auto scale = static_cast<int32_t>(random() % 20);
            std::string expected = fmt::format("{:0{}}", std::abs(units), scale + 1);
            expected.insert(expected.size() - scale, scale > 0 ? "." : "").insert(0, units < 0 ? "-" : "");
            char text[maxSpelledSize];
            QCOMPARE(std::string(text, writeValue(text, Decimal{units, scale})), expected);
            QCOMPARE(std::string(text, writeValue(text, units)), std::to_string(units));
        }
    }

    void anAmountHasItsValueInAnySpelling() {
        std::mt19937 random(2);
        const auto oneOf = [&](std::initializer_list<std::string> items) {
            return items.begin()[random() % items.size()];
        };
        for (int i = 0; i < 20000; ++i) {
            const char mark = ".,"[random() % 2];
            const std::string group = oneOf({"", mark == '.' ? "," : ".", "'", "\u00A0"});
            const std::string whole = std::to_string(1 + (uint64_t{random()} * random() >> random() % 64));
            const std::string fraction = oneOf({"", "5", "05", "250"});
            std::string text = whole;
            for (ptrdiff_t at = std::ssize(whole) - 3; at > 0; at -= 3)
                text.insert(at, group);
            text.append(fraction.empty() ? 0 : 1, mark).append(fraction);
            const std::string unit = oneOf({"", "$", "€", "NOK", "zł"});
            const std::string sign = oneOf({"{}", "-{}", "\u2212{}", "({})", "{}-"});
            const std::string place = oneOf({"{1} {0}", "{0} {1}"});
            const auto withSign = [&](const std::string& inner) {
                return fmt::format(fmt::runtime(sign), inner);
            };
            const auto withUnit = [&](const std::string& inner) {
                return fmt::format(fmt::runtime(place), inner, unit);
            };
            text = random() % 2 == 0 ? withSign(withUnit(text)) : withUnit(withSign(text));
            COMPARE_TEXT(
                converted(text, Type::Decimal, {.decimalMark = mark, .grouped = true, .units = unit}),
                fmt::format("{}{}{}{}", sign == "{}" ? "" : "-", whole, fraction.empty() ? "" : ".",
                            fraction));
        }
        for (const char* text : {"(5", "5)", "-(5)", "-5-", "$5€", "5+", "$", "1,23,4", "5 kg", "$1-2"})
            QVERIFY2(isRefused(text, Type::Decimal, "\"c\"", anyAmount('.')), text);
    }

    void excelsDateFormatsBecomePatterns() {
        COMPARE_TEXT(asTimePattern("m/d/yy h:mm AM/PM"), "MM/DD/YY HH12:MI AM");
        COMPARE_TEXT(asTimePattern("dddd, mmmm d, yyyy"), "Day, Month DD, YYYY");
        COMPARE_TEXT(asTimePattern("yyyy-MM-dd'T'HH:mm:ss.SSS"), "YYYY-MM-DD\"T\"HH24:MI:SS.US");
        COMPARE_TEXT(asTimePattern("[h]:mm:ss"), "HH24:MI:SS");
        for (const char* pattern : {"DD Mon YYYY HH24:MI:SS.MS OF", "YYYYMMDDHH24MISS", "YYYY-DDD",
                                    "IYYY-IW-ID", "Dy, FMDDth Month YY", "DDMONYYYY"})
            COMPARE_TEXT(asTimePattern(pattern), pattern);
    }

    void cellsThatTheirFileDeclaresAsTextStayText() {
        const auto asJsonWith = [](TextCells cells) {
            return cellsOf(
                *asJson(columnOf(guessedType(Type::Decimal, {.textCells = cells}), {"12.5", "12E3", "1,5"})));
        };
        COMPARE_TEXT(asJsonWith(TextCells::All), R"("12.5"|"12E3"|"1,5")");
        COMPARE_TEXT(asJsonWith(TextCells::Some), R"(12.5|"12E3"|"1,5")");
        COMPARE_TEXT(converted("1,5", Type::Decimal, {.textCells = TextCells::Some}), "1.5");
        QVERIFY(isRefused("1,500", Type::Decimal, "decimalMark", {.textCells = TextCells::Some}));
        QVERIFY(isRefused("12E3", Type::Decimal, "types", {.textCells = TextCells::Some}));
    }

    void dateSpellings() {
        for (const char* date : {"2026-03-14", "2026/3/14", "14.03.2026", "14/03/2026", "03/14/2026",
                                 "14-Mar-2026", "March 14, 2026", "14 march 2026", "2026-03-14 00:00:00"})
            COMPARE_TEXT(converted(date, Type::Date), "2026-03-14");
        COMPARE_TEXT(converted("3/14/2026 9:05 PM", Type::Timestamp), "2026-03-14 21:05:00");
        COMPARE_TEXT(converted("1969-12-31T23:59:59.250", Type::Timestamp), "1969-12-31 23:59:59.25");
        COMPARE_TEXT(converted("2026-03-14T01:30:00+02:00", Type::Instant), "2026-03-13T23:30:00Z");
        QVERIFY(isRefused("01/02/2026", Type::Date, "dateFormat"));
        QVERIFY(isRefused("14/03/26", Type::Date, "dateFormat"));
        QVERIFY(isRefused("2026-02-30", Type::Date, "not a valid date"));
        QVERIFY(isRefused("2026-03-14 09:30", Type::Date, "time of day"));
        QVERIFY(isRefused("2026-03-14 09:30Z", Type::Timestamp, "time zone"));
    }

    void jsonKeepsOrderAndDigits() {
        const std::string text = R"({"z":1.10,"a":[9007199254740993123456,null,true,"é\n"],"e":{}})";
        COMPARE_TEXT(Json::parse(text).compact(), text);
        QVERIFY(Json::parse(Json::parse(text).pretty()) == Json::parse(text));
        COMPARE_TEXT(Json::parse(" 1.50 ").text(), "1.50");
        for (const char* bad :
             {"", "1,2", "{\"a\":01}", "[1,]", "nul", "1,0] [1", "{\"a\":1}}", "[tru]", "\"\xff\""})
            QVERIFY_THROWS_EXCEPTION(JsonSyntaxError, Json::parse(bad));
        QVERIFY_THROWS_EXCEPTION(JsonSyntaxError,
                                 Json::parse(std::string(5000, '[') + std::string(5000, ']')));
    }

    void cellsAsJson() {
        COMPARE_TEXT(cellsOf(*asJson(columnOf(guessedType(Type::Decimal), {"1.10", "007", "n/k", "NULL"}))),
                     "1.10|\"007\"|\"n/k\"|NULL");
        COMPARE_TEXT(cellsOf(*asJson(columnOf(guessedType(Type::Decimal, {',', true}), {"1.234", "0,5"}))),
                     "1234|0.5");
        COMPARE_TEXT(cellsOf(*asText(columnOf({Type::Json}, {"\"a\\\"b\"", "null", "[1, 2]"}))),
                     "a\"b|NULL|[1,2]");
    }

    void mixedColumnsKeepTheirValues() {
        const ColumnType german = guessedType(Type::Decimal, {',', true});
        const ColumnType common = commonType(german, {Type::Int});
        COMPARE_TEXT(cellsOf(*widen(columnOf(german, {"1.234,5", "tbd"}), common)), "1.234,5|tbd");
        COMPARE_TEXT(cellsOf(*widen(columnOf({Type::Decimal}, {"2.125"}), common)), "2,125");
        COMPARE_TEXT(cellsOf(*widen(columnOf(german, {"1.234,5", "tbd"}), commonType({Type::Int}, german))),
                     "1234.5|tbd");
        COMPARE_TEXT(cellsOf(*widen(columnOf({Type::Int}, {"7", "NULL"}), common)), "7|NULL");
        QCOMPARE(commonType({Type::Date}, {Type::Int}).type, Type::Text);
    }

    void names() {
        COMPARE_TEXT(suggestName("emial", {"id", "email"}), "Did you mean \"email\"?");
        QCOMPARE(findName("ÉTÉ", {"id", "été"}), 1U);
        QVERIFY(!findName("id", {"ID", "Id"}));
        std::vector<std::string> repeated{"note", "note", "note_2", "note"};
        makeNamesUnique(repeated);
        QCOMPARE(repeated, (std::vector<std::string>{"note", "note_3", "note_2", "note_4"}));
        QCOMPARE(firstInvalidUtf8("é\xE9x"), 2U);
    }
};

ROWFLOW_SUITE(ValuesTest)

}

#include "values_test.moc"
