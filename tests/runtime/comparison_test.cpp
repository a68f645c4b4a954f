#include "runtime/columns/comparison.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class ComparisonTest : public QObject {
    Q_OBJECT

private slots:
    void keysAreOrderedAsExpressionsAre() {
        int comparable = 0;
        for (size_t pair = 0; pair < typeCount * typeCount; ++pair) {
            const ColumnType a{static_cast<Type>(pair / typeCount)};
            const ColumnType b{static_cast<Type>(pair % typeCount)};
            const std::optional<Type> type = typeToCompare(a, b, Comparing::ForOrder);
            QVERIFY(a != b || type == a.type);
            QVERIFY(!type || typeToCompareKeys(a, b, Comparing::ForOrder) == comparedType(*type));
            comparable += type ? 1 : 0;
        }
        QCOMPARE(comparable, 68);
    }

    void aGuessedNumberEqualsTextOnlyAsItIsSpelled() {
        const ColumnType text;
        const ColumnType guessed = guessedType(Type::Decimal);
        QVERIFY(typeToCompare(text, guessed, Comparing::ForEquality) == Type::Text);
        QVERIFY(typeToCompareKeys(text, guessed, Comparing::ForEquality) == Type::Text);
        QVERIFY(typeToCompare(text, guessed, Comparing::ForOrder) == Type::Decimal);
        QVERIFY(typeToCompare(text, {Type::Int}, Comparing::ForEquality) == Type::Decimal);
        QVERIFY(typeToCompareKeys(text, {Type::Int}, Comparing::ForEquality) == Type::Decimal);
        QVERIFY(typeToCompareKeys({Type::Int}, text, Comparing::ForEquality) == Type::Text);
    }

    void onlyASpelledNumberMayBeAFlag() {
        QVERIFY(typeToCompare({Type::Bool}, guessedType(Type::Decimal), Comparing::ForEquality) ==
                Type::Bool);
        QVERIFY(!typeToCompare({Type::Bool}, {Type::Int}, Comparing::ForEquality));
    }
};

ROWFLOW_SUITE(ComparisonTest)

}

#include "comparison_test.moc"
