#include "expressions/syntax/syntax.h"
#include "runtime/functions/row_body.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

#include <fstream>

namespace rowflow::test {
namespace {

constexpr size_t copies = 3;

/// Moves each literal into a column of `table`, so that nothing is folded or prepared ahead.
void moveLiteralsToColumns(Syntax& syntax, std::string_view text, SampleTable& table) {
    using Kind = Syntax::Kind;
    const bool isTime = syntax.kind == Kind::TypedLiteral && syntax.text != "interval";
    if (isTime || syntax.kind == Kind::Number || syntax.kind == Kind::String || syntax.kind == Kind::Bool) {
        RowErrors errors;
        const ColumnPtr cell =
            compileExpression(syntax, text, {}, sampleContext())->evaluate({{}, 1}, errors);
        syntax = {Kind::Column, fmt::format("c{}", table.schema.size())};
        table.add(syntax.text, repeat(*cell, copies));
    } else if (syntax.kind == Kind::Cast) {
        moveLiteralsToColumns(syntax.children.front(), text, table);
    } else if (syntax.kind != Kind::TypedLiteral) {
        for (Syntax& child : syntax.children)
            moveLiteralsToColumns(child, text, table);
    }
}

std::vector<std::string> outcomesOverColumns(const std::string& text) {
    Syntax syntax = parseExpression(text);
    SampleTable table;
    table.batch.rows = copies;
    moveLiteralsToColumns(syntax, text, table);
    return outcomes(*compileExpression(syntax, text, table.schema, sampleContext()), table.batch);
}

}

class AnswersTest : public QObject {
    Q_OBJECT

private slots:
    void answers_data() {
        QTest::addColumn<QString>("expression");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<bool>("needsLiterals");
        std::ifstream file(ROWFLOW_SOURCE_DIR "/tests/expressions/answers.txt");
        QVERIFY(file.is_open());
        for (std::string line; std::getline(file, line);) {
            if (line.empty() || line.starts_with('#'))
                continue;
            const QStringList sides = QString::fromStdString(line).split(" =>");
            const bool needsLiterals = line.starts_with('!');
            QTest::newRow(qPrintable(sides[0]))
                << sides[0].mid(needsLiterals ? 1 : 0) << sides.value(1).mid(1) << needsLiterals;
        }
    }

    void answers() {
        QFETCH(QString, expression);
        QFETCH(QString, expected);
        QFETCH(bool, needsLiterals);
        COMPARE_TEXT(SampleTable().results(expression.toStdString()), expected.toStdString());
        if (needsLiterals || expected == "INVALID")
            return;
        for (const std::string& outcome : outcomesOverColumns(expression.toStdString()))
            COMPARE_TEXT(outcome, expected.toStdString());
    }

    void everyExampleInTheHelpIsTrue() {
        const std::vector<FunctionHelp> all = sampleContext().functions.help();
        QVERIFY(all.size() > 80);
        for (const FunctionHelp& help : all) {
            VERIFY_MENTIONS(help.example, help.name);
            // These need a group of rows, which KeepingTest gives them.
            if (const Function& function = *sampleContext().functions.find(help.name);
                function.aggregate || function.window)
                continue;
            COMPARE_TEXT(help.example + " is " + SampleTable().results(help.example),
                         help.example + " is " + help.exampleResult);
        }
    }

    void helpKeepsEachFamilyTogether() {
        std::vector<std::string> families;
        for (const FunctionHelp& help : sampleContext().functions.help()) {
            if (families.empty() || families.back() != help.family)
                families.push_back(help.family);
        }
        COMPARE_TEXT(fmt::format("{}", fmt::join(families, " ")),
                     "Text Patterns Numbers Time JSON Choice Other Aggregates Windows");
    }

    void aPluginAddsAFunctionInOneStatement() {
        FunctionRegistry functions;
        registerBuiltinFunctions(functions);
        const FunctionDescription description{"SHARE(total [, parts])", "A share.", "SHARE(9)", "4"};
        functions.family("Plugin").add(description,
                                       {rowBody([](Call& call, int64_t total, int64_t parts) -> int64_t {
                                            if (parts == 0)
                                                return call.fail("No one to share {} with.", total);
                                            return total / parts;
                                        }).withDefaults({"2"})});
        const SampleTable table = SampleTable().add("n", guessedType(Type::Decimal), {"3", "NULL", "0"});
        const auto expression =
            compileExpression("share(9, n) + SHARE(9)", table.schema, {functions, {}, {}});
        const std::vector<std::string> expected{"7", "NULL", "ERROR No one to share 9 with."};
        QCOMPARE(outcomes(*expression, table.batch, true), expected);
        QVERIFY_THROWS_EXCEPTION(Error, functions.family("Plugin").add(description, {}));
    }
};

ROWFLOW_SUITE(AnswersTest)

}

#include "answers_test.moc"
