#include "connections/storage/compressor.h"
#include "runtime/plan/plan.h"
#include "tests/nodes/file_flows.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

std::string rowsOfCsv(const FlowFolder& folder, const std::string& path) {
    return rowsFrom(folder, "{'type': 'readCsv', 'path': '" + path + "', 'fileColumn': 'file'}");
}

struct Packer {
    std::string ending;
    std::string program;
};

const Packer packers[] = {{".gz", "gzip"}, {".zst", "zstd"}};

}

class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void theSameTextDeflatesToTheSameBytesAnywhereInMemory() {
        const std::string first = DeflatedPiece("e\nu0@h0.x\nu0@h0.x\n").bytes;
        std::vector<std::string> ballast;
        for (size_t round = 0; round < 300; ++round) {
            ballast.emplace_back(20'000 + round * 8, 'x');
            QVERIFY(DeflatedPiece("e\nu0@h0.x\nu0@h0.x\n").bytes == first);
        }
    }
    void compressedFilesAgreeWithTheUsualPrograms() {
        const FlowFolder folder;
        std::mt19937 random(5);
        std::string rows = "id,text\n";
        while (rows.size() < 2'500'000)
            rows += fmt::format("{},{:x}{}\n", random(), random(), std::string(random() % 200, 'x'));
        folder.write("in.csv", rows);
        for (const auto& [ending, program] : packers) {
            printedBy(folder, fmt::format("{} -1 <in.csv >in.csv{}", program, ending));
            const std::string copy = fmt::format(
                "{{'type': 'readCsv', 'path': 'in.csv{0}'}}, {{'type': 'writeCsv', 'path': 'out.csv{0}'}}",
                ending);
            COMPARE_TEXT(runNodes(folder, copy, {{1, 100}}).message, "");
            const std::string packed = folder.read("out.csv" + ending);
            QVERIFY(packed.size() < rows.size() / 3);
            QVERIFY(printedBy(folder, fmt::format("{} -dc out.csv{}", program, ending)) == rows);
            QVERIFY(runNodes(folder, copy, {{3}}).succeeded());
            QVERIFY(folder.read("out.csv" + ending) == packed);

            const std::string nothing =
                "{'type': 'rows', 'columns': ['a']}, {'type': 'writeJson', 'lines': true, 'path': 'none";
            QVERIFY(runNodes(folder, nothing + ending + "'}").succeeded());
            COMPARE_TEXT(printedBy(folder, fmt::format("{} -dc none{}", program, ending)), "");
        }
    }

    void everyMemberIsReadAndNoCutGoesUnnoticed() {
        const FlowFolder folder;
        for (const auto& [ending, program] : packers) {
            const std::string name = "in.jsonl" + ending;
            const auto rowsOf = [&](const std::string& bytes) {
                folder.write(name, bytes);
                return rowsFrom(folder, "{'type': 'readJson', 'path': '" + name + "'}");
            };
            folder.write("part", "{\"a\":1}\n{\"a\"");
            const std::string first = printedBy(folder, program + " -c part");
            const std::string empty = printedBy(folder, program + " </dev/null");
            std::string last = printedBy(folder, "echo :2} | " + program);
            COMPARE_TEXT(rowsOf(fmt::format("{}{}{}", first, empty, last)), "a\n1\n2\n");
            for (size_t size = 1; size < last.size(); ++size)
                VERIFY_SAYS(rowsOf(first + last.substr(0, size)), "cut short");
            VERIFY_SAYS(rowsOf(""), "cut short");
            VERIFY_SAYS(rowsOf(first + last + "and more"), "is damaged");
            VERIFY_SAYS(rowsOf("{\"a\":1}\n"), "is not compressed with " + program);
            folder.write("plain.csv", first);
            VERIFY_SAYS(rowsOfCsv(folder, "plain.csv"), "End its name in " + ending);
            last[last.size() - (program == "gzip" ? 5 : 1)] ^= 1;
            VERIFY_SAYS(rowsOf(first + last), "checksum");
        }
    }

    void aHugeZstdWindowIsRefused() {
        const FlowFolder folder;
        printedBy(folder, "echo a | zstd --long=28 >in.csv.zst");
        VERIFY_SAYS(rowsOfCsv(folder, "in.csv.zst"), "a window of more than 128 MB");
    }

    void gzipHeadersMayLieAnywhere() {
        const FlowFolder folder;
        const std::string name(200, 'n');
        folder.write(name, "1\n");
        const QByteArray member = QByteArray::fromStdString(printedBy(folder, "gzip -c " + name));
        folder.write("in.csv.gz", member.repeated(3000).toStdString() + std::string(512, '\0'));
        COMPARE_TEXT(rowsFrom(folder, "{'type': 'readCsv', 'path': 'in.csv.gz'}"),
                     "column1\n" + QByteArray("1\n").repeated(3000).toStdString());
    }

    void patternsReachIntoFolders() {
        const FlowFolder folder;
        printedBy(
            folder,
            "mkdir -p 'x[1]'/{a/deep,b,.hidden,c.csv}; ln -s .. 'x[1]/b/loop'; cd 'x[1]'\n"
            "for f in top a/1 a/deep/2 b/3 .hidden/4 a/.5; do printf 'n\\n1\\n' >$f.csv; done; gzip b/3.csv");
        COMPARE_TEXT(rowsOfCsv(folder, "x[1]/*.csv"), "n,file\n1,top.csv\n");
        COMPARE_TEXT(rowsOfCsv(folder, "x[1]/[ab]/?.csv*"), "n,file\n1,a/1.csv\n1,b/3.csv.gz\n");
        COMPARE_TEXT(rowsOfCsv(folder, "x[1]/**/*.csv"), "n,file\n1,a/1.csv\n1,a/deep/2.csv\n1,top.csv\n");
        VERIFY_SAYS(rowsOfCsv(folder, "x[1]/none.csv"), "cannot open");
        VERIFY_SAYS(rowsOfCsv(folder, "none/*.csv"), "no file matches");
    }

    void moreFilesThanMayBeOpenAtOnce() {
        const FlowFolder folder;
        std::string expected = "n\n";
        for (int file = 100; file < 400; ++file) {
            folder.write(fmt::format("{}.csv", file), fmt::format("n\n{}\n", file));
            expected += fmt::format("{}\n", file);
        }
        folder.write("f.flow.json", formatFlow(chainOf("[{\"type\": \"readCsv\", \"path\": \"*.csv\"}, "
                                                       "{\"type\": \"writeCsv\", \"path\": \"-\"}]")));
        const std::string flowrun = QCoreApplication::applicationDirPath().toStdString() + "/../bin/flowrun";
        printedBy(
            folder,
            fmt::format("echo old >all.csv; ulimit -n 200; '{}' f.flow.json --threads 2 >>all.csv", flowrun));
        COMPARE_TEXT(folder.read("all.csv"), "old\n" + expected);
    }

    void aFileThatIsReplacedAfterBindingFailsTheRun() {
        const FlowFolder folder;
        folder.write("a.csv", "a,b\n1,2\n");
        const Plan plan = bindFlow(chainOf("[{\"type\": \"readCsv\", \"path\": \"*.csv\"}]"),
                                   builtinRegistry(), folder.environment());
        printedBy(folder, "printf 'b,a\\n2,1\\n' >new; mv new a.csv");
        const RunReport report = Run(plan, {}).execute();
        VERIFY_SAYS(report.problems.at(0).text(), "a.csv changed while it was read");
    }

    void archivesAreNamedForWhatTheyAre() {
        const FlowFolder folder;
        folder.write("in", "a\n1\n");
        printedBy(folder, "tar czf gnu.tar.gz in && tar cf posix.tar --format=posix in && xz -k in");
        folder.write("in.bz2", "BZh91AY&SY\x90\n");
        for (const auto& [name, advice] : {std::pair{"gnu.tar.gz", "tar -xOf"},
                                           {"posix.tar", "tar -xOf"},
                                           {"in.xz", "xzcat"},
                                           {"in.bz2", "bzcat"}}) {
            for (const char* type : {"readCsv", "readJson"})
                VERIFY_SAYS(rowsFrom(folder, fmt::format("{{'type': '{}', 'path': '{}'}}", type, name)),
                            advice);
        }
    }

    void aRowOfTotalsIsSkippedWithARemark() {
        const FlowFolder folder;
        folder.write("in.csv", "id,item,n\n1,a,2\n2,b,3\n,Total:,5\n");
        const FlowDocument flow =
            chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"writeExcel\", "
                    "\"path\": \"in.xlsx\"}]");
        QVERIFY(folder.run(flow).succeeded());
        VERIFY_SAYS(bindFlow(flow, builtinRegistry(), folder.environment()).nodes[0].remarks.at(0),
                    "skips line 4, \"Total:, 5\", as totals, unless \"skip\" is false");
        COMPARE_TEXT(rowsFrom(folder, "{'type': 'readExcel', 'path': 'in.xlsx'}"),
                     "id,item,n\n1,a,2\n2,b,3\n");
    }

    void tooManyColumnsAreRefused() {
        const FlowFolder folder;
        folder.write("in.csv", QByteArray("a,").repeated(100'000).toStdString() + "a\n");
        VERIFY_SAYS(runNodes(folder, "{'type': 'readCsv', 'path': 'in.csv', 'separator': ','}").message,
                    "more than 100000 columns");
    }

    void flowFilesHaveLimits() {
        const auto refusalOf = [](const std::function<void()>& load) {
            try {
                load();
                return std::string();
            } catch (const Error& error) {
                return std::string(error.what());
            }
        };
        VERIFY_SAYS(
            refusalOf([] { parseFlowText(std::string(100'000, '[') + std::string(100'000, ']'), "f"); }),
            "512 levels");
        const std::string nodes = QByteArray("{},").repeated(10'000).toStdString();
        VERIFY_SAYS(refusalOf([&] { parseFlowText("{\"version\": 1, \"nodes\": [" + nodes + "{}]}", "f"); }),
                    "10000 nodes");
        const FlowFolder folder;
        printedBy(folder, "truncate -s 65M large");
        VERIFY_SAYS(refusalOf([&] { loadFlow(folder.path("large")); }), "larger than 64 MB");
        VERIFY_SAYS(rowsOfCsv(folder, "${file:large}"), "larger than 1 MB");
    }
};

ROWFLOW_SUITE(FilesTest)

}

#include "files_test.moc"
