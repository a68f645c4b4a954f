#include "runtime/lookups/lookup_map.h"
#include "tests/support/suites.h"

#include <map>
#include <random>

namespace rowflow::test {

class LookupMapTest : public QObject {
    Q_OBJECT

    /// Few letters, NUL among them, and sizes around those at which the index changes its way.
    static std::string randomKey(std::mt19937& random) {
        std::string key(random() % 2 == 0 ? random() % 4 : random() % 36, 'a');
        for (int changes = 0; changes < 2 && !key.empty(); ++changes)
            key[random() % key.size()] = "\0ab"[random() % 3];
        return key;
    }

private slots:
    void findsWhatAPlainMapFinds() {
        std::mt19937 random(8);
        for (const size_t entries : {0, 1, 7, 300, 20'000}) {
            std::map<std::string, std::optional<std::string>> plain;
            LookupMap::Builder builder;
            for (size_t entry = 0; entry < entries; ++entry) {
                const auto value = entry % 9 == 5 ? std::nullopt : std::optional(std::to_string(entry));
                const auto& [key, kept] = *plain.emplace(randomKey(random), value).first;
                builder.add(key, kept);
            }
            const LookupMapPtr map = std::move(builder).finish(true);
            QCOMPARE(map->entries().rows, plain.size());
            QVERIFY(!map->values()->hasNulls());
            COMPARE_TEXT(lookupMapOf(Json::parse(map->toJson()), true)->toJson(), map->toJson());

            Column keys({Type::Text}, 3000);
            for (size_t row = 0; row < keys.size(); ++row) {
                keys.setText(row, randomKey(random));
                if (row % 50 == 0)
                    keys.setNull(row);
            }
            const ColumnPtr values = map->lookUp(keys);
            for (size_t row = 0; row < keys.size(); ++row) {
                const auto found =
                    keys.isNull(row) ? plain.end() : plain.find(std::string(keys.texts()[row]));
                const std::optional<std::string> expected =
                    found == plain.end() ? std::nullopt : found->second;
                QCOMPARE(values->isNull(row), !expected);
                COMPARE_TEXT(values->texts()[row], expected.value_or(""));
            }
        }
    }

    void anEmptyValueIsNotNull() {
        LookupMap::Builder builder;
        builder.add("a", "");
        builder.add("a", std::nullopt);
        QVERIFY_THROWS_EXCEPTION(RunError, std::move(builder).finish(false));
    }
};

ROWFLOW_SUITE(LookupMapTest)

}

#include "lookup_map_test.moc"
