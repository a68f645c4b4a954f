#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

namespace rowflow::test {
namespace {

const ColumnType guessedNumber = guessedType(Type::Decimal);
const ColumnType guessedDate = guessedType(Type::Date);

}

class ColumnsTest : public QObject {
    Q_OBJECT

private slots:
    void aPlainColumnIsPassedOnAsItIs() {
        const SampleTable table =
            SampleTable().add("a", {}, {"x"}).add("Unit Price", guessedNumber, {"1.10"});
        const ExpressionPtr plain = table.compile("(\"unit price\")");
        RowErrors errors;
        QCOMPARE(plain->evaluate(table.batch, errors), table.batch.columns[1]);
        QCOMPARE(plain->plainColumn(), std::optional<size_t>(1));
        QVERIFY(!table.compile("a || ''")->plainColumn());
    }

    void onlyTheColumnsUsedAreTouched() {
        SampleTable table =
            SampleTable().add("a", {}, {"x", "y"}).add("b", {}, {"", ""}).add("c", {}, {"1", "2"});
        table.batch.columns[1] = nullptr;
        const std::string text = "CASE WHEN c = 2 THEN a END";
        QCOMPARE(table.compile(text)->columnsUsed(), (std::vector<size_t>{0, 2}));
        COMPARE_TEXT(table.results(text), "NULL|y");
        table.batch = {{columnOf({}, {}), nullptr, columnOf({}, {})}, 0};
        COMPARE_TEXT(table.results("c > 1 AND COALESCE(a, 'x') LIKE 'x%'"), "");
    }

    void theContextGivesTheClockAndParameters() {
        const SampleTable table;
        COMPARE_TEXT(table.results("NOW() || ' ' || CURRENT_DATE"), "2026-03-14T09:30:00Z 2026-03-14");
        QVERIFY(table.compile("UPPER(PARAM('region'))")->usesContext());
        QVERIFY(table.compile("CURRENT_DATE - 1")->usesContext());
        QVERIFY(!table.compile("1 + 1")->usesContext());
    }

    void aWantedTypeIsConvertedTo() {
        const SampleTable table = SampleTable().add("flag", guessedNumber, {"1", "0", "2"});
        const auto condition = compileExpression("flag", table.schema, sampleContext(), Type::Bool);
        QCOMPARE(outcomes(*condition, table.batch), (std::vector<std::string>{"true", "false", "ERROR"}));
        QVERIFY_THROWS_EXCEPTION(ExpressionError,
                                 compileExpression("flag + 1", table.schema, sampleContext(), Type::Bool));
    }

    void strayCellsFailOnlyWhereTheirValueIsNeeded() {
        const SampleTable table = SampleTable().add("n", guessedNumber, {"1.10", "many", "NULL", "1e1"});
        COMPARE_TEXT(table.results("n * 2"), "2.20|ERROR|NULL|20");
        COMPARE_TEXT(table.results("n || '!'"), "1.10!|many!|NULL|1e1!");
        COMPARE_TEXT(table.results("n IS NULL"), "false|false|true|false");
        COMPARE_TEXT(table.results("n IS DISTINCT FROM NULL::int"), "true|true|false|true");
        COMPARE_TEXT(table.results("COALESCE(n, 0)"), "1.10|many|0|1e1");
        COMPARE_TEXT(table.results("NULLIF(n, 'many') + 1"), "2.10|NULL|NULL|11");
        COMPARE_TEXT(table.results("GREATEST(n, 2)"), "2|ERROR|2|1e1");
        COMPARE_TEXT(table.results("CASE WHEN n = 'many' THEN 0 ELSE n + n END"), "2.20|0|NULL|20");
        COMPARE_TEXT(table.results("CAST(n AS int)"), "1|ERROR|NULL|10");
        COMPARE_TEXT(table.results("CONCAT(TRY(n + 0), '.')"), "1.10.|.|.|10.");
        COMPARE_TEXT(table.results("CONCAT(n + 0, '.')"), "1.10.|ERROR|.|10.");
        VERIFY_MENTIONS(table.problem("n * 2"), "\"many\" in column \"n\"");
    }

    void textMeetsAGuessedNumberBySpellingOnlyForEquality() {
        const SampleTable table = SampleTable()
                                      .add("code", guessedNumber, {"1.1", "1.10", "10"})
                                      .add("text", {}, {"1.10", "1.10", "9"});
        COMPARE_TEXT(table.results("code = '1.10'"), "false|true|false");
        COMPARE_TEXT(table.results("code <> text"), "true|false|true");
        COMPARE_TEXT(table.results("code IN ('1.1', 10.0)"), "true|false|true");
        COMPARE_TEXT(table.results("code = 1.10"), "true|true|false");
        COMPARE_TEXT(table.results("code > text"), "false|false|true");
    }

    void localSpellingsHaveTheirValues() {
        const SampleTable table =
            SampleTable()
                .add("price", guessedType(Type::Decimal, {',', true}), {"1.234,50", "NULL"})
                .add("day", guessedDate, {"14.03.2026", "01/02/2026"});
        COMPARE_TEXT(table.results("COALESCE(price, 0.5) * 2"), "2469.00|1.0");
        COMPARE_TEXT(table.results("day = '2026-03-14'"), "true|ERROR");
        COMPARE_TEXT(table.results("TO_DATE(day, 'DD/MM/YYYY')"), "2026-03-14|2026-02-01");
        for (const char* text : {"EXTRACT(MONTH FROM day)", "CAST(day AS timestamp)", "TO_CHAR(day, 'MM')"})
            VERIFY_MENTIONS(table.problem(text),
                            "\"01/02/2026\" in column \"day\" could be more than one date");
    }

    void textIsConvertedToWhatIsNeeded() {
        const SampleTable table = SampleTable()
                                      .add("none", {}, {"NULL"})
                                      .add("n", {}, {"2.5"})
                                      .add("day", {}, {"2026-03-14"})
                                      .add("sent", {}, {"2026-03-14T23:30:00-02:00"});
        COMPARE_TEXT(table.results("none + 1 > 0 OR none OR none < CURRENT_DATE"), "NULL");
        COMPARE_TEXT(table.results("n + 1 || ' ' || (n > 2) || ' ' || GREATEST(n, 10)"), "3.5 true 10");
        COMPARE_TEXT(table.results("day + INTERVAL '1 day'"), "2026-03-15 00:00:00");
        COMPARE_TEXT(table.results("day - DATE '2026-03-01'"), "13");
        COMPARE_TEXT(table.results("EXTRACT(DAY FROM sent)"), "14");
        COMPARE_TEXT(table.results("sent AT TIME ZONE 'Asia/Tokyo'"), "2026-03-15 10:30:00");
        VERIFY_MENTIONS(table.problem("day < NOW()"), "has no time zone");
    }

    void aTimeWithoutAZoneMeetsAnInstantOnlyAsAConstant() {
        const SampleTable table = SampleTable()
                                      .add("sent", {Type::Instant}, {"2026-03-14T09:30:00Z", "NULL"})
                                      .add("seen", {Type::Timestamp}, {"2026-03-14 09:30", "NULL"});
        COMPARE_TEXT(table.results("sent >= '2026-03-14' AND sent < DATE '2026-03-15'"), "true|NULL");
        COMPARE_TEXT(table.results("COALESCE(sent, DATE '2000-01-01')"),
                     "2026-03-14T09:30:00Z|2000-01-01T00:00:00Z");
        COMPARE_TEXT(table.results("sent = CAST(seen AS instant)"), "true|NULL");
        VERIFY_MENTIONS(table.problem("sent = seen"), "AT TIME ZONE");
        VERIFY_MENTIONS(table.problem("NOW() - seen"), "AT TIME ZONE");
    }

    void jsonScalarsActAsTheirValues() {
        const SampleTable table =
            SampleTable().add("user", {Type::Json},
                              {"{\"age\": 9, \"limit\": 10.0, \"tags\": [\"a\", \"\\u00e9\"], \"on\": true}",
                               "{\"age\": null}", "null"});
        COMPARE_TEXT(table.results("user.age + 1"), "10|NULL|NULL");
        COMPARE_TEXT(table.results("user.age < '10' AND 'b' > user.tags[0]"), "true|NULL|NULL");
        COMPARE_TEXT(table.results("'many' > user.age"), "ERROR|NULL|NULL");
        COMPARE_TEXT(table.results("user.age < user.\"limit\" AND user.on"), "true|NULL|NULL");
        COMPARE_TEXT(table.results("UPPER(user.tags[1]) || user['tags'][-2]"), "Éa|NULL|NULL");
        COMPARE_TEXT(table.results("user.tags[0] IN ('a', 'b')"), "true|NULL|NULL");
        COMPARE_TEXT(table.results("COALESCE(user.age, 0)"), "9|0|0");
        COMPARE_TEXT(table.results("user IS NULL"), "false|false|true");
        COMPARE_TEXT(table.results("MV_OVERLAP(user.tags, ARRAY['é', 'z'])"), "true|NULL|NULL");
    }

    void aDottedNameMayBeOneColumn() {
        const SampleTable table =
            SampleTable().add("address.city", {}, {"Oslo"}).add("end", {Type::Int}, {"3"});
        COMPARE_TEXT(table.results("address.city || end"), "Oslo3");
    }

    void aBranchNotTakenRaisesNothing() {
        const SampleTable table = SampleTable().add("n", {Type::Int}, {"0", "2", "NULL"});
        COMPARE_TEXT(table.results("CASE WHEN n = 9 THEN 1 / 0 WHEN n <> 0 THEN 4 / n END"), "NULL|2|NULL");
        COMPARE_TEXT(table.results("COALESCE(n, 1 / 0)"), "0|2|ERROR");
        COMPARE_TEXT(table.results("n <> 0 AND 4 / n = 2"), "false|true|NULL");
        COMPARE_TEXT(table.results("4 / n = 2 AND n <> 0"), "false|true|NULL");
        COMPARE_TEXT(table.results("4 / n IS NULL OR n = 0"), "true|false|true");
        COMPARE_TEXT(table.results("4 / n IS NULL OR n = 2"), "ERROR|true|true");
    }

    void aPatternMayDifferFromRowToRow() {
        const SampleTable table = SampleTable().add("pattern", {}, {"^a", "(", "NULL", "b$", "("});
        COMPARE_TEXT(table.results("'ab' ~ pattern"), "true|ERROR|NULL|true|ERROR");
    }

    void resultsOutliveTheirInputs() {
        ColumnPtr result;
        {
            const SampleTable table = SampleTable().add("a", {}, {" x ", "NULL"});
            RowErrors errors;
            result = table.compile("COALESCE(TRIM(a), LEFT('none', 2))")->evaluate(table.batch, errors);
        }
        COMPARE_TEXT(cellsOf(*result), "x|no");
    }
};

ROWFLOW_SUITE(ColumnsTest)

}

#include "columns_test.moc"
