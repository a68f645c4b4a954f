#include "runtime/columns/convert.h"
#include "runtime/values/json.h"
#include "runtime/values/json_scan.h"
#include "tests/expressions/dice.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class JsonFunctionsTest : public QObject {
    Q_OBJECT
private slots:
    void theWalkerSeesWhatTheParserDoes();
    void longArraysMeetAsShortOnesDo();
    void aRepeatedParentGivesWhatItsCopiesDo();
    void aParentOfAnEarlierBatchIsNotTakenForTheNext();
};

namespace {

const Choices scalars = {
    "1",         "1.0",      "1.00",      "10",       "1e1",       "-3",
    "1e99",      "true",     "null",      R"("1")",   R"("1.0")",  R"("true")",
    R"("null")", R"("")",    R"("a\"]")", R"("a\\")", R"("é\n,")", R"("longer than one vector\t}")",
    "[1]",       R"("[1]")", "{}"};

std::string arrayOf(const Choices& items) {
    return fmt::format("[{}]", fmt::join(items, ","));
}

/// The tree that the walker sees.
Json walked(std::string_view text) {
    if (text.starts_with('"'))
        return jsonStringContent(text);
    if (!text.starts_with('[') && !text.starts_with('{'))
        return Json::parse(text);
    Json tree = text.starts_with('[') ? Json::array() : Json::object();
    for (JsonChildren child(text); child.next();) {
        if (tree.isArray())
            tree.items().push_back(walked(child.value()));
        else
            tree.members().push_back({jsonStringContent(child.key()), walked(child.value())});
    }
    return tree;
}

class JsonDice : public Dice {
public:
    std::string spacedValue(int depth) {
        if (depth == 0)
            return below(9) == 0 ? R"("\ud83d\ude00\u00e9\/")" : oneOf(scalars);
        const auto space = [&] { return textOf({" ", "\n", "\t", "\r"}, 2); };
        const bool isObject = below(2) == 0;
        Choices children(below(4));
        for (std::string& child : children) {
            child =
                space() + (isObject ? oneOf({R"("k")", R"("\":")", R"("")"}) + space() + ':' + space() : "");
            child += spacedValue(static_cast<int>(below(depth))) + space();
        }
        const std::string inside = fmt::format("{}{}", fmt::join(children, ","), space());
        return isObject ? '{' + inside + '}' : '[' + inside + ']';
    }
};

/// Over a parent that stands in every row, as after an Unnest, and over a copy of it for each row.
std::pair<std::string, std::string> sharedAndCopied(std::string_view expression, Type type,
                                                    const std::string& parent, const Choices& others) {
    SampleTable table = SampleTable().add("x", {Type::Json}, others);
    SampleTable copies = table;
    table.add("o", repeat(*columnOf({type}, {parent}), others.size()));
    copies.add("o", {type}, Choices(others.size(), parent));
    return {table.results(expression), copies.results(expression)};
}

}

void JsonFunctionsTest::theWalkerSeesWhatTheParserDoes() {
    JsonDice dice;
    for (int round = 0; round < 2000; ++round) {
        const std::string text = dice.spacedValue(3);
        COMPARE_TEXT(walked(text).compact(), Json::parse(text).compact());
    }
}

void JsonFunctionsTest::longArraysMeetAsShortOnesDo() {
    JsonDice dice;
    // Nulls make an array long enough for an index, and repeats a list of wanted items.
    const Choices padding(60, "null");
    for (int round = 0; round < 300; ++round) {
        Choices held = dice.cellsOf(scalars, 4);
        const Choices wanted = dice.cellsOf(scalars, 2);
        const SampleTable few =
            SampleTable().add("a", {Type::Json}, {arrayOf(held)}).add("b", {Type::Json}, {arrayOf(wanted)});
        held.insert(held.end(), padding.begin(), padding.end());
        const SampleTable many =
            SampleTable()
                .add("a", {Type::Json}, {arrayOf(held)})
                .add("b", {Type::Json}, {arrayOf(Choices(80, wanted[0] + ',' + wanted[1]))});
        for (const char* expression : {"MV_CONTAINS(a, b)", "MV_OVERLAP(a, b)", "MV_OVERLAP(b, a)"})
            COMPARE_TEXT(many.results(expression), few.results(expression));
    }
}

void JsonFunctionsTest::aRepeatedParentGivesWhatItsCopiesDo() {
    JsonDice dice;
    const Choices items = dice.cellsOf({scalars.begin() + 2, scalars.end() - 3}, 90);
    const std::string parent = fmt::format(R"({{"1":0,"lines":{},"a\\":2,"1":3,"":null}})", arrayOf(items));
    const Choices others = dice.cellsOf(scalars, 60);
    for (const char* expression :
         {"o -> '1'", "o -> (x || '')", "o.lines[LENGTH(x || '') * 9 - 100]", "o.lines[-1]", "o[0]",
          "o.lines.id", "JSON_ARRAY_LENGTH(o.lines)", "MV_CONTAINS(o.lines, x)", "MV_OVERLAP(x, o.lines)",
          "MV_CONTAINS(o, x)"}) {
        for (const Type type : {Type::Json, Type::Text}) {
            const auto [shared, copied] = sharedAndCopied(expression, type, parent, others);
            QVERIFY2(shared != "INVALID", expression);
            COMPARE_TEXT(shared, copied);
        }
    }
}

void JsonFunctionsTest::aParentOfAnEarlierBatchIsNotTakenForTheNext() {
    const ExpressionPtr id = SampleTable().add("o", {Type::Json}, {"{}"}).compile("o.id");
    for (int parent = 10; parent < 40; ++parent) {
        const ColumnPtr cell = columnOf({Type::Json}, {fmt::format(R"({{"{:300}":0,"id":{}}})", "", parent)});
        for (const size_t rows : {parent % 7 + 1, parent % 12 + 1})
            QCOMPARE(outcomes(*id, {{repeat(*cell, rows)}, rows}), Choices(rows, std::to_string(parent)));
    }
}

ROWFLOW_SUITE(JsonFunctionsTest)

}

#include "json_test.moc"
