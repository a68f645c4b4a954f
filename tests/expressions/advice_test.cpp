#include "expressions/advice/call_rewriting.h"
#include "expressions/advice/translation.h"
#include "expressions/syntax/syntax.h"
#include "tests/expressions/sample_table.h"
#include "tests/support/suites.h"

#include <fstream>
#include <random>

namespace rowflow::test {
namespace {

SampleTable orders() {
    return SampleTable()
        .add("name", {}, {"ana costa"})
        .add("qty", guessedType(Type::Decimal), {"3"})
        .add("Unit Price", guessedType(Type::Decimal), {"-1.101"})
        .add("due", guessedType(Type::Date), {"2026-01-31"})
        .add("note", {}, {"NULL"})
        .add("Price (EUR)", {Type::Int}, {"7"})
        .add("Owner's id", {Type::Int}, {"8"});
}

/// A compound value where one can stand, so that missing brackets show.
std::string sampleArgument(const std::string& parameter) {
    const std::pair<std::string, const char*> samples[] = {
        {" condition other ", "qty > 1 OR qty < 0"},
        {" text value fallback key wanted next_key ", "qty || '001'"},
        {" part separator pattern replacement format criterion next_criterion ", "'1'"},
        {" number next low high step ", "qty + 0.5"},
        {" start count places year month day ", "qty - 1"},
        {" time later ", "due + 1"},
        {" fraction ", "0.5"},
        {" encoded ", "'QW5h'"},
        {" unit ", "day"},
        {" type ", "int"}};
    const auto* found = std::ranges::find_if(samples, [&](const auto& sample) {
        return sample.first.find(' ' + parameter + ' ') != std::string::npos;
    });
    return found == std::end(samples) ? parameter : found->second;
}

std::string repeated(size_t count, std::string_view text) {
    return fmt::format("{}", fmt::join(std::vector(count, text), ""));
}

}

class AdviceTest : public QObject {
    Q_OBJECT

private slots:
    void advice_data() {
        QTest::addColumn<QStringList>("sides");
        std::ifstream file(ROWFLOW_SOURCE_DIR "/tests/expressions/advice.txt");
        QVERIFY(file.is_open());
        for (std::string line; std::getline(file, line);) {
            const QStringList sides = QString::fromStdString(line).split("  =>  ");
            if (!line.empty() && !line.starts_with('#'))
                QTest::newRow(qPrintable(sides[0])) << sides;
        }
    }

    void advice() {
        QFETCH(const QStringList, sides);
        const std::string problem = orders().problem(sides[0].toStdString());
        const std::string wanted = sides[1].toStdString();
        if (sides.size() == 2) {
            VERIFY_MENTIONS(problem, wanted);
            return;
        }
        VERIFY_MENTIONS(problem, "Write " + wanted + '.');
        COMPARE_TEXT(orders().results(wanted), sides[2].toStdString());
    }

    void everyReplacementWorks() {
        const SampleTable table = orders().add("sql_pattern", {}, {"YYYY"});
        for (const FamiliarCall& call : familiarCalls()) {
            QVERIFY(!call.replacement.empty() || !call.note.empty());
            std::vector<std::string> arguments = parametersOf(call);
            std::erase(arguments, "…");
            std::ranges::transform(arguments, arguments.begin(), sampleArgument);
            const std::optional<std::string> replacement = replacementFor(call, arguments);
            QCOMPARE(replacement.has_value(), !call.replacement.empty());
            // The others need rows around them, and so a node.
            if (replacement && call.kind <= FamiliarCall::OtherCount)
                COMPARE_TEXT(*replacement + table.problem(*replacement), *replacement);
            else if (replacement)
                QVERIFY(parseExpression(*replacement).depth > 0);
        }
    }

    void noFamiliarNameHidesBehindAFunction() {
        for (const FunctionHelp& help : sampleContext().functions.help())
            COMPARE_TEXT(generalAdviceOn(help.name), "");
    }

    void whatIsRightIsLeftAlone() {
        for (const FunctionHelp& help : sampleContext().functions.help())
            COMPARE_TEXT(translateExpression(help.example).advice(), "");
    }

    void aLongExpressionStillGetsAdvice() {
        VERIFY_MENTIONS(orders().problem(repeated(1000, "qty = 1 OR ") + "LEN(name) = 2"), "LENGTH(text)");
        // Each level doubles the translation.
        VERIFY_MENTIONS(orders().problem(repeated(60, "ISTEXT(") + "name" + repeated(60, ")")), "TO_NUMBER");
    }

    void jumbledFormulasAreTranslatedOrNot() {
        const QStringList pieces =
            QString("= [ ] [@ ( ( ) ) , ; & | ! . .str .upper( AND( IFS( SUMIF( MID( qty name A2 "
                    ": $ 1 % \" ' ` “ IF THEN ELSE END IN IS None TRUE")
                .split(' ');
        std::mt19937 random(1);
        int translated = 0;
        for (int round = 0; round < 3000; ++round) {
            std::string text;
            for (size_t count = 1 + random() % 7; count > 0; --count)
                text += pieces[random() % pieces.size()].toStdString() + (random() % 2 == 0 ? " " : "");
            if (const std::string ours = translateExpression(text).expression; !ours.empty())
                translated += parseExpression(ours).depth > 0 ? 1 : 0;
        }
        QVERIFY(translated > 10);
    }
};

ROWFLOW_SUITE(AdviceTest)

}

#include "advice_test.moc"
