#include "runtime/columns/column_index.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {

class ColumnIndexTest : public QObject {
    Q_OBJECT

private slots:
    void findsWhatASearchFindsWhileColumnsAreAdded() {
        std::mt19937 random(1);
        const auto anyName = [&] {
            const char* letters[] = {"a", "A", "é", "É", "b"};
            std::string name;
            for (size_t left = 1 + random() % 3; left > 0; --left)
                name += letters[random() % std::size(letters)];
            return name;
        };
        Schema indexed;
        Schema plain;
        {
            ColumnIndex index(indexed);
            QVERIFY(ColumnIndex::of(indexed) == &index && !ColumnIndex::of(plain));
            for (int round = 0; round < 500; ++round) {
                const std::string name = anyName();
                QCOMPARE(findColumn(indexed, name), findColumn(plain, name));
                if (round % 8 == 0 && !index.findExactly(name))
                    plain.push_back(indexed.emplace_back(Field{name}));
            }
        }
        QVERIFY(!ColumnIndex::of(indexed));
    }
};

ROWFLOW_SUITE(ColumnIndexTest)

}

#include "column_index_test.moc"
