#include "connections/formats/json/json_format.h"
#include "connections/formats/json/json_records.h"
#include "connections/formats/json/json_table.h"
#include "runtime/columns/convert.h"
#include "tests/support/flow_folder.h"
#include "tests/support/sample_rows.h"
#include "tests/support/suites.h"

#include <sys/stat.h>

#include <fstream>
#include <random>
#include <thread>

namespace rowflow::test {
namespace {

class RandomJson {
public:
    explicit RandomJson(unsigned seed) : random_(seed) {}

    size_t below(size_t limit) { return random_() % limit; }
    std::string oneOf(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

    std::string text() {
        std::string text;
        for (size_t parts = below(5); parts > 0; --parts)
            text += below(3) == 0 ? std::string(below(70), 'x')
                                  : oneOf({"\"", "\\", "\\\\", "\n", "\x01", "é", "😀", "}", "[", ",", " "});
        return text;
    }

    Json value(int depth) {
        switch (below(depth < 2 ? 7 : 5)) {
        case 0:
            return Json::parse(oneOf({"null", "true", "false"}));
        case 1:
            return Json::number(
                oneOf({"0", "-12", "1.50", "2e-3", "123456789012345678901234567890", "1E400"}));
        case 5:
            return Json::array({value(depth + 1), value(depth + 1)});
        case 6:
            return record(depth + 1);
        default:
            return text();
        }
    }

    Json record(int depth = 0) {
        Json record = Json::object();
        for (const char* key :
             {"a", "ab", "a long key that ends in 1", "a long key that ends in 2", "\"", ""}) {
            if (below(4) > 0)
                record.set(key, value(depth));
        }
        record.set("text", text());
        return record;
    }

    /// Changes, adds or removes one byte.
    std::string damaged(std::string text) {
        return text.replace(below(text.size()), below(2),
                            oneOf({"", "\"", "\\", ",", ":", "}", "]", "[", "0", " ", "\t", "\xC3"}));
    }

private:
    std::mt19937 random_;
};

struct JsonReading {
    std::string rows;
    std::string errors;
};

JsonReading readAll(const Table& table, const Tuning& tuning = {}) {
    const std::atomic<bool> cancelled = false;
    const RunContext run(tuning, false, cancelled);
    const JsonFormat json(namesOf(table.schema()), true);
    const std::unique_ptr<Scan> scan = table.scan(allColumns(table), run);
    JsonReading reading;
    while (const Scan::Task task = scan->next()) {
        const ScanResult result = task();
        if (result.rows.rows > 0)
            reading.rows += json.format(result.rows).text();
        for (const RowError& error : result.errors.inRowOrder())
            reading.errors += error.message + '\n';
    }
    return reading;
}

/// The lines that the reader and writer should make of these records.
std::string linesOf(const std::vector<Json>& records) {
    Json allKeys = Json::object();
    for (const Json& record : records) {
        for (const Json::Member& member : record.members())
            allKeys.set(member.key, {});
    }
    std::string lines;
    for (const Json& record : records) {
        for (Json::Member& member : allKeys.members())
            member.value = record[member.key];
        lines += allKeys.compact() + '\n';
    }
    return lines;
}

std::string repeated(std::string_view text, size_t count) {
    return QByteArray(text.data(), std::ssize(text)).repeated(static_cast<qsizetype>(count)).toStdString();
}

std::string typesIn(const Table& table) {
    std::string types;
    for (const Field& field : table.schema())
        types += fmt::format("{}:{} ", field.name, typeName(field.type.type));
    return types;
}

const Tuning tunings[] = {{}, {1, 1, true}, {1, 3, true}, {1, 2, false}};

}

class JsonTest : public QObject {
    Q_OBJECT

    FlowFolder folder_;

    TablePtr open(const std::string& text, const std::string& recordPath = {},
                  bool sampleOnly = false) const {
        folder_.write("in.json", text);
        return openPath("in.json", recordPath, sampleOnly);
    }

    TablePtr openPath(const std::string& name, const std::string& recordPath, bool sampleOnly) const {
        return jsonFormatType().open(
            {Json::object({{"path", folder_.path(name)}, {"encoding", "UTF-8"}, {"recordPath", recordPath}}),
             {folder_.path(name)},
             "",
             sampleOnly});
    }

    /// Empty if the file opens.
    QString refusalOf(const std::string& text) const {
        try {
            open(text);
            return {};
        } catch (const RunError& error) {
            return error.what();
        }
    }

private slots:
    void everyLayoutGivesTheRecordsAtEveryBlockSize() {
        for (unsigned seed = 0; seed < 40; ++seed) {
            RandomJson random(seed);
            std::vector<Json> records;
            std::string lines;
            std::string sequence = "{\n}";
            for (size_t count = 1 + random.below(20); count > 0; --count) {
                records.push_back(random.record());
                lines += records.back().compact() + '\n';
                sequence += records.back().pretty();
            }
            records.insert(records.begin(), Json::object());
            const Json array = Json::array(records);
            const Json wrapped =
                Json::object({{"x", random.record()}, {"in", array}, {"y", random.value(0)}});
            for (const auto& [text, path] : {std::pair{"{}\n" + lines, ""},
                                             {sequence, ""},
                                             {array.compact(), ""},
                                             {array.pretty(), ""},
                                             {wrapped.pretty(), "in"}}) {
                const TablePtr table = open(text, path);
                for (const Tuning& tuning : tunings)
                    COMPARE_TEXT(readAll(*table, tuning).rows, linesOf(records));
            }
        }
    }

    void damagedLinesAreJudgedAsAnotherParserJudgesThem() {
        RandomJson random(1);
        std::string lines = "{}\n";
        std::vector<Json> good{Json::object()};
        constexpr size_t count = 1500;
        for (size_t i = 0; i < count; ++i) {
            const std::string line = random.damaged(random.record().compact());
            lines += line + '\n';
            try {
                const Json record = Json::parse(line);
                checkKeys(record, {});
                good.push_back(record);
            } catch (const Error&) {
            }
        }
        const TablePtr table = open(lines);
        const JsonReading usual = readAll(*table);
        QCOMPARE(usual.rows, linesOf(good));
        QCOMPARE(static_cast<size_t>(std::ranges::count(usual.errors, '\n')), count + 1 - good.size());
        for (const Tuning& tuning : tunings) {
            const JsonReading other = readAll(*table, tuning);
            QCOMPARE(other.rows, usual.rows);
            COMPARE_TEXT(other.errors, usual.errors);
        }
    }

    void aDamagedArrayIsRefusedExactlyWhenItIsNotJson() {
        RandomJson random(2);
        for (int i = 0; i < 600; ++i) {
            std::string text = '[' + random.damaged(random.record().compact() + ",1,{},[]," +
                                                    random.record().compact() + ']');
            // Bytes that are not UTF-8 spoil one record, and not the array.
            std::erase_if(text, [](char c) { return (c & 0x80) != 0; });
            bool isJson = true;
            try {
                Json::parse(text);
            } catch (const JsonSyntaxError&) {
                isJson = false;
            }
            QVERIFY2(refusalOf(text).isEmpty() == isJson, text.c_str());
        }
    }

    void theWriterGivesTheBytesOfAsJson() {
        RandomJson random(3);
        std::vector<std::string> cells(500);
        for (std::string& cell : cells)
            cell = random.below(4) == 0 ? random.oneOf({"NULL", "007", "1.5", "TRUE", "2026-03-14"})
                                        : random.text();
        const ColumnPtr text = columnOf({Type::Text}, cells);
        for (const Type type : {Type::Text, Type::Date, Type::Decimal, Type::Bool}) {
            const ColumnPtr column = relabel(*text, type == Type::Text ? ColumnType() : guessedType(type));
            const ColumnPtr json = asJson(column);
            std::string expected;
            for (size_t row = 0; row < cells.size(); ++row)
                expected += fmt::format("{{\"v\":{}}}\n", json->isNull(row) ? "null" : json->texts()[row]);
            COMPARE_TEXT(JsonFormat({"v"}, true).format({{column}, cells.size()}).text(), expected);
        }
    }

    void aColumnHasTheNarrowestTypeThatHoldsAllItsValues() {
        const Json first = Json::parse(QString("{'i':9223372036854775807,'d':1,'big':9223372036854775808,'f':"
                                               "1,'b':true,'t':'1','n':null,'mixed':1}")
                                           .replace('\'', '"')
                                           .toStdString());
        const Json last = Json::object({{"d", 0.5}, {"f", 1e300}, {"mixed", "1"}, {"late", false}});
        COMPARE_TEXT(typesIn(*open(repeated(first.compact() + '\n', 10'000) + last.compact())),
                     "i:int d:decimal big:decimal f:decimal b:bool t:decimal n:text mixed:json late:bool ");
    }

    void aSampleToleratesWhatComesLater() {
        const std::string early = "{\"a\":1,\"pad\":\"" + std::string(1000, 'x') + "\"}\n";
        const TablePtr table = open(repeated(early, 3000) + "{\"a\":\"x\",\"b\":2}", "", true);
        COMPARE_TEXT(typesIn(*table), "a:int pad:text ");
        QVERIFY(readAll(*table).rows.ends_with("{\"a\":\"x\",\"pad\":null}\n"));
    }

    void aKeyAddedAfterBindingIsNotLostQuietly() {
        const TablePtr table = open("{\"a\":1}\n");
        std::ofstream(folder_.path("in.json"), std::ios::app) << "{\"b\":1}\n";
        COMPARE_TEXT(readAll(*table).rows, "{\"a\":1}\n");
        QVERIFY(table->warnings().at(0).find("lines were added") != std::string::npos);
    }

    void aPipeIsSearchedToItsEnd() {
        QCOMPARE(::mkfifo(folder_.path("pipe").c_str(), 0600), 0);
        const std::jthread writer([this] {
            std::ofstream(folder_.path("pipe")) << '[' + repeated("{\"a\":1},", 100'000) + "{\"b\":2}]";
        });
        const std::string rows = readAll(*openPath("pipe", "", false)).rows;
        QCOMPARE(rows, repeated("{\"a\":1,\"b\":null}\n", 100'000) + "{\"a\":null,\"b\":2}\n");
    }

    void aWrappedArrayIsPointedOut() {
        const TablePtr file = open("{\"ids\": [1], \"items\": [ {\"a\": 1}, {\"a\": 2}]}");
        COMPARE_TEXT(jsonFindingsOf(*file).wrappingKey.value_or(""), "items");
        QVERIFY(file->decisions().front().find("\"items\", set \"recordPath\"") != std::string::npos);
        QVERIFY(!jsonFindingsOf(*open("{\"items\": [{}]}\n{\"items\": [{}]}")).wrappingKey);
    }

    void limitsAreStated() {
        const auto nested = [](size_t depth) {
            return "[{\"a\":" + repeated("[", depth) + repeated("]", depth) + "}]";
        };
        QCOMPARE(refusalOf(nested(JsonSyntax::mostDepth)), "");
        QVERIFY(refusalOf(nested(JsonSyntax::mostDepth + 1)).contains("more than 500 levels"));

        std::string keys;
        for (size_t key = 0; key < mostJsonKeys; ++key)
            keys += fmt::format("{{\"{}\":1}}\n", key);
        QCOMPARE(refusalOf(keys), "");
        QVERIFY(
            refusalOf(keys + "{\"x\":1}").contains("line 20001: by here the records have more than 20000"));

        QVERIFY(refusalOf("[{\"a\":\"" + std::string(JsonInput::mostRecordBytes, 'x') + "\"}]")
                    .contains("longer than 64 MB"));
    }
};

ROWFLOW_SUITE(JsonTest)

}

#include "json_test.moc"
