#include "algorithms/hashing/bloom_filter.h"
#include "algorithms/matching/key_matcher.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

/// Two tables with the columns a (a number) and b (a text), in SQLite and as CSV files.
class RandomTables {
public:
    explicit RandomTables(unsigned seed) : random_(seed) {
        const size_t keys = 1 + random_() % (seed % 3 == 0 ? 300 : 8);
        folder.sql("ref.db", table("l", random_() % 400, keys) + table("r", random_() % 200, keys) +
                                 (seed % 2 == 0 ? "CREATE INDEX by_keys ON r (a, b);" : ""));
        parts = seed % 4 == 1 ? std::vector{'a'} : seed % 4 == 2 ? std::vector{'b'} : std::vector{'a', 'b'};
    }

    std::string keys(const char* probe, const char* target) const {
        Json list = Json::array();
        for (const char part : parts)
            list.items().push_back(
                Json::object({{probe, std::string(1, part)}, {target, std::string(1, part)}}));
        return list.compact();
    }

    std::string condition() const {
        std::string sql = "1";
        for (const char part : parts)
            sql += fmt::format(" AND l.{0} = r.{0}", part);
        return sql;
    }

    /// The output of `nodes` after the two readers, as SQLite would print it.
    std::string run(const std::string& nodes, const Tuning& tuning) const {
        const auto outcome =
            folder.run(chainOf("[{\"id\": \"r\", \"type\": \"readCsv\", \"path\": \"r.csv\", \"types\": "
                               "{\"a\": \"decimal\"}}, "
                               "{\"id\": \"l\", \"type\": \"readCsv\", \"path\": \"l.csv\"}, " +
                               nodes +
                               ", {\"type\": \"writeCsv\", \"path\": \"out.csv\", \"separator\": \"|\", "
                               "\"header\": false}]"),
                       {tuning});
        return outcome.succeeded() ? folder.read("out.csv") : outcome.message;
    }

    Tuning tuning() {
        static constexpr size_t sizes[] = {1, 2, 7, 64, 4096};
        return {1 + static_cast<unsigned>(random_() % 4), sizes[random_() % std::size(sizes)],
                random_() % 2 == 0, random_() % 2 == 0 ? defaultMemoryLimit() : 4000 + random_() % 40'000};
    }

    FlowFolder folder;
    std::vector<char> parts;

private:
    std::string table(const std::string& name, size_t rows, size_t keys) {
        static const std::vector<std::string> stems{
            "x", "X", "é", "a,b", "it's", "say \"hi\"", std::string(300, 'w')};
        std::string csv = fmt::format("{}id,a,b\n", name);
        std::string sql = fmt::format("CREATE TABLE {0} ({0}id INTEGER, a NUMERIC, b TEXT);", name);
        for (size_t row = 0; row < rows; ++row) {
            static constexpr const char* endings[] = {"", ".0", ".5", ".50"};
            const std::string a =
                random_() % 10 == 0 ? "" : fmt::format("{}{}", random_() % keys, endings[random_() % 4]);
            const QString b = random_() % 10 == 0
                                  ? ""
                                  : QString::fromStdString(stems[random_() % std::min(keys, stems.size())]);
            csv += fmt::format("{},{},\"{}\"\n", row, a, QString(b).replace("\"", "\"\"").toStdString());
            sql += fmt::format("INSERT INTO {} VALUES ({}, nullif('{}', ''), nullif('{}', ''));", name, row,
                               a, QString(b).replace("'", "''").toStdString());
        }
        folder.write(name + ".csv", csv);
        return sql;
    }

    std::mt19937 random_;
};

std::string lookupNodes(const std::string& keys, const char* rule, const char* way) {
    return fmt::format("{{\"id\": \"x\", \"type\": \"lookup\", \"lookupConnectionId\": \"ref\", "
                       "\"table\": \"r\", \"keys\": {}, "
                       "\"fields\": [\"rid\"], {}, \"strategy\": {}}}, "
                       "{{\"type\": \"writeCsv\", \"path\": \"/dev/null\", \"from\": {{\"in\": "
                       "\"x.error\"}}}}, "
                       "{{\"type\": \"select\", \"columns\": [\"lid\", \"rid\"], \"from\": "
                       "{{\"in\": \"x.out\"}}}}",
                       keys, rule, way);
}

}

class RandomTablesTest : public QObject {
    Q_OBJECT

private slots:
    void lookupAgreesWithSqlite() {
        for (unsigned seed = 0; seed < 24; ++seed) {
            RandomTables tables(seed);
            const std::string join = "FROM l LEFT JOIN r ON " + tables.condition();
            const std::pair<const char*, std::string> rules[] = {
                {"\"onMultiple\": \"all\"", "SELECT lid, coalesce(rid, '') " + join + " ORDER BY lid, rid"},
                {"\"orderBy\": \"rid DESC\"", "SELECT lid, coalesce(max(rid), '') " + join + " GROUP BY lid"},
                {"\"onFailure\": \"drop\"",
                 "SELECT lid, max(rid) " + join + " GROUP BY lid HAVING count(rid) = 1"}};
            for (const auto& [rule, query] : rules) {
                const std::string expected = tables.folder.sql("ref.db", query);
                for (const char* way :
                     {"\"auto\"", "\"batch\"", "\"preload\"", "\"perKey\"", "\"batch\", \"cacheSize\": 3",
                      "\"batch\", \"cacheWithinRun\": false, \"bloomFilter\": true"}) {
                    const std::string nodes = lookupNodes(tables.keys("expression", "column"), rule, way);
                    QVERIFY2(tables.run(nodes, tables.tuning()) == expected,
                             fmt::format("seed {}: {}", seed, nodes).c_str());
                }
            }
        }
    }

    void rangesAgreeWithSqlite() {
        static constexpr const char* operators[] = {"=", "<>", "<", "<=", ">", ">="};
        std::mt19937 random(1);
        for (unsigned seed = 0; seed < 40; ++seed) {
            RandomTables tables(seed);
            Json keys = Json::array();
            std::string join = "FROM l LEFT JOIN r ON 1";
            for (size_t count = 1 + random() % 3; count > 0; --count) {
                static constexpr std::pair<const char*, const char*> sides[] = {
                    {"a", "a"}, {"b", "b"}, {"rid", "lid - 100"}, {"a + 2", "a"}};
                const auto [column, expression] = sides[random() % std::size(sides)];
                const char* op = operators[random() % std::size(operators)];
                keys.items().push_back(
                    Json::object({{"column", column}, {"operator", op}, {"expression", expression}}));
                join += fmt::format(" AND r.{} {} l.{}", column, op, expression);
            }
            const std::pair<const char*, std::string> rules[] = {
                {"\"onMultiple\": \"all\"", "SELECT lid, coalesce(rid, '') " + join + " ORDER BY lid, rid"},
                {"\"orderBy\": \"rid % 7 DESC\"",
                 "SELECT lid, coalesce(min((6 - rid % 7) * 1000 + rid) % 1000, '') " + join +
                     " GROUP BY lid"},
                {"\"onFailure\": \"drop\"",
                 "SELECT lid, max(rid) " + join + " GROUP BY lid HAVING count(rid) = 1"}};
            for (const auto& [rule, query] : rules) {
                const std::string expected = tables.folder.sql("ref.db", query);
                for (const char* way : {"\"batch\"", "\"preload\""}) {
                    const std::string nodes = lookupNodes(keys.compact(), rule, way);
                    QVERIFY2(tables.run(nodes, tables.tuning()) == expected,
                             fmt::format("seed {}: {}", seed, nodes).c_str());
                }
            }
        }
    }

    void joinAgreesWithSqlite() {
        for (unsigned seed = 0; seed < 24; ++seed) {
            RandomTables tables(seed);
            for (const std::string kind : {"inner", "left", "right", "full", "semi", "anti"}) {
                const bool leftOnly = kind == "semi" || kind == "anti";
                const std::string query =
                    leftOnly ? fmt::format("SELECT lid FROM l WHERE {} EXISTS (SELECT 1 FROM r WHERE {})",
                                           kind == "anti" ? "NOT" : "", tables.condition())
                             : fmt::format("SELECT coalesce(lid, ''), coalesce(rid, '') FROM l {} JOIN r ON "
                                           "{} ORDER BY lid NULLS LAST, rid",
                                           kind, tables.condition());
                const std::string expected = tables.folder.sql("ref.db", query);
                const std::string nodes =
                    fmt::format("{{\"type\": \"join\", \"kind\": \"{}\", \"keys\": {}, \"from\": {{\"left\": "
                                "\"l.out\", \"right\": \"r.out\"}}}}, "
                                "{{\"type\": \"select\", \"columns\": [\"lid\"{}]}}",
                                kind, tables.keys("left", "right"), leftOnly ? "" : ", \"rid\"");
                for (int repeat = 0; repeat < 3; ++repeat)
                    QVERIFY2(tables.run(nodes, tables.tuning()) == expected,
                             fmt::format("seed {}: {}", seed, nodes).c_str());
            }
        }
    }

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

ROWFLOW_SUITE(RandomTablesTest)

}

#include "random_tables_test.moc"
