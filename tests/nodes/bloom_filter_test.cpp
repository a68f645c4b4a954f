#include "algorithms/hashing/bloom_filter.h"
#include "algorithms/matching/key_matcher.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class BloomFilterTest : public QObject {
    Q_OBJECT

private slots:
    void theBloomFilterKeepsItsRate() {
        constexpr size_t keys = 50'000;
        BloomFilter filter(keys);
        for (size_t key = 0; key < keys; ++key)
            filter.add(hashKey(std::to_string(key)));
        size_t present = 0;
        size_t falsePositives = 0;
        for (size_t key = 0; key < keys; ++key) {
            present += filter.mayContain(hashKey(std::to_string(key))) ? 1 : 0;
            falsePositives += filter.mayContain(hashKey(std::to_string(key + keys))) ? 1 : 0;
        }
        QCOMPARE(present, keys);
        QVERIFY(falsePositives < keys * 3 / 100);
    }
};

ROWFLOW_SUITE(BloomFilterTest)

}

#include "bloom_filter_test.moc"
