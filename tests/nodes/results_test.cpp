#include "analysis/results/cell_conditions.h"
#include "analysis/results/column_profile.h"
#include "analysis/results/rows_change.h"
#include "analysis/results/shown_numbers.h"
#include "analysis/results/view_runs.h"
#include "runtime/columns/convert.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <random>

namespace rowflow::test {
namespace {

using Cells = std::vector<std::vector<std::optional<std::string>>>;

void appendCells(Cells& cells, const Batch& batch) {
    for (size_t row = 0; row < batch.rows; ++row) {
        cells.emplace_back();
        for (const ColumnPtr& column : batch.columns)
            cells.back().push_back(column->isNull(row) ? std::nullopt : std::optional(spell(*column, row)));
    }
}

struct StoredFile {
    std::shared_ptr<RowStore> store;
    Cells cells;
};

StoredFile storedFile(const std::string& text, const std::string& more = "",
                      RowStore::Limits limits = RowStore::Limits::usual()) {
    const FlowFolder folder;
    folder.write("in.csv", text);
    const FlowDocument flow = chainOf(R"([{"type": "readCsv", "path": "in.csv"})" + more + ']');
    const Plan plan = bindFlow(flow, builtinRegistry(), folder.environment());
    const PortName tap{flow.nodes.back().id, "out"};
    StoredFile stored{
        std::make_shared<RowStore>(plan.nodes.back().outputs.front().schema.value_or(Schema()), limits)};
    RunReport report = Run(plan, {{.batchRows = 333}, {tap}, 1'000'000, true}).execute();
    for (const Batch& batch : report.tapped[tap]) {
        stored.store->append(stored.store->pack(batch));
        appendCells(stored.cells, batch);
    }
    return stored;
}

StoredFile messyFile(unsigned seed, RowStore::Limits limits = RowStore::Limits::usual()) {
    std::mt19937 random(seed);
    const auto pick = [&](std::initializer_list<const char*> words) {
        return words.begin()[random() % words.size()];
    };
    std::string text = "n,price,section,day,at,\"the text\",flag,late\n";
    const unsigned span = 1U << (random() % 20);
    for (int row = 0; row < 2000; ++row) {
        const int number = static_cast<int>(random() % span) - 5;
        text += fmt::format(
            "{},\"{}\",{},{:02}.{:02}.{},2026-01-{:02}T{:02}:30:00+02:00,\"{}{}\",{},{}\n", number,
            row % 50 == 0 ? "" : fmt::format("${}.{:02}", random() % span, random() % 100),
            pick({"1.1", "1.10", "2", "", "3.5"}), random() % 28 + 1, random() % 12 + 1,
            2000 + random() % (seed % 3 * 9 + 1), random() % (seed % 4 * 8 + 1) + 1, random() % 24,
            pick({"it's", "50%_", "Ünï ", "", "a\\b"}), std::string(row % 700 == 0 ? 300 : 0, 'x'),
            pick({"true", "FALSE", ""}), row == 1999 ? "soon" : std::to_string(row % 97));
    }
    return storedFile(text, R"~(, {"type": "compute", "fields": [{"name": "half", "expression": "n * 0.5"},
        {"name": "float", "expression": "CAST(n AS float) / 7"}, {"name": "date", "expression": "CAST(day AS date)"}]})~",
                      limits);
}

uint64_t rowsWhere(const StoredFile& file, const std::string& condition) {
    const ArrangedRows arranged = arrange(file.store, {{condition}}, builtinRegistry());
    return arranged.warnings.empty() ? arranged.view.rows() : UINT64_MAX;
}

}

/// What the editor does with all the rows of a port.
class ResultsTest : public QObject {
    Q_OBJECT
private slots:
    void aStoreGivesBackItsRowsFromMemoryAndDisk() {
        for (const uint64_t memory : {uint64_t{1} << 30, uint64_t{100'000}, uint64_t{0}}) {
            const StoredFile file = messyFile(1, {1 << 30, memory});
            const std::vector<size_t> all = markedIn(ColumnSet(file.store->schema().size(), true));
            Cells read;
            for (size_t block = 0; block < file.store->blocks(); ++block)
                appendCells(read, file.store->read(block, all));
            QVERIFY(read.size() == 2000 && read == file.cells);
            RowList rows = allRows(read.size());
            std::ranges::shuffle(rows, std::mt19937(memory));
            Cells gathered;
            appendCells(gathered, file.store->gather(rows, all));
            for (size_t at = 0; at < rows.size(); ++at)
                QVERIFY(gathered[at] == read[rows[at]]);
        }
    }

    void aStoreStopsAtItsLimit() {
        const StoredFile file = messyFile(1, {100'000, 0});
        QVERIFY(file.store->isFull() && file.store->bytes() <= 100'000 && file.store->rows() > 0);
    }

    void eachBarOfAProfileHasTheRowsOfItsCondition() {
        int histograms = 0;
        for (unsigned seed = 0; seed < 6; ++seed) {
            const StoredFile file = messyFile(seed);
            for (size_t column = 0; column < file.store->schema().size(); ++column) {
                const ColumnProfile profile = profileColumn({file.store}, column);
                std::set<std::optional<std::string>> values{std::nullopt};
                for (const auto& row : file.cells)
                    values.insert(row[column]);
                QCOMPARE(profile.distinct, values.size() - 1);
                uint64_t binned = 0;
                for (const ColumnProfile::Bar& bar : profile.histogram) {
                    QVERIFY2(rowsWhere(file, bar.condition) == bar.rows, bar.condition.c_str());
                    binned += bar.rows;
                }
                QVERIFY(binned == 0 || binned + profile.nulls + profile.strays == 2000);
                histograms += binned > 0 ? 1 : 0;
                for (const ColumnProfile::Bar& bar :
                     std::span(profile.commonest).first(std::min<size_t>(3, profile.commonest.size())))
                    QVERIFY2(rowsWhere(file, bar.condition) == bar.rows, bar.condition.c_str());
                const ColumnPtr cells = file.store->read(0, {&column, 1}).columns[column];
                const Field& field = file.store->schema()[column];
                QCOMPARE(rowsWhere(file, hasValue(field, cells, seed)) +
                             rowsWhere(file, hasValue(field, cells, seed, true)),
                         2000);
            }
        }
        QVERIFY(histograms > 20);
    }

    void aSearchTakesItsTextAsItIs() {
        const StoredFile file = messyFile(2);
        for (const QString text : {"%_", "'S", "ünÏ", "\\", "$1", ".5", "nowhere"}) {
            const auto hasText = [&](const std::optional<std::string>& cell) {
                return cell && QString::fromStdString(*cell).contains(text, Qt::CaseInsensitive);
            };
            QCOMPARE(arrange(file.store, {.search = text.toStdString()}, builtinRegistry()).view.rows(),
                     std::ranges::count_if(
                         file.cells, [&](const auto& row) { return std::ranges::any_of(row, hasText); }));
        }
    }

    void aSearchFindsNumbersAsTheyAreShown() {
        const StoredFile file =
            storedFile("paid\n5.00\n100.05\n1000.00\n10000.5\n21000\n-1000000.25\n0.1000\n");
        for (const QString text :
             {"1,000", "1,0", ",", ",000.", "0,000", "-1,", "1,000,000.2", "10,00", "1,0000"}) {
            QCOMPARE(arrange(file.store, {.search = text.toStdString()}, builtinRegistry()).view.rows(),
                     std::ranges::count_if(file.cells, [&](const auto& row) {
                         return withThousands(QString::fromStdString(*row[0])).contains(text);
                     }));
        }
    }

    void aTypedValueIsReadAsItsColumnIs() {
        const auto found = [](const char* text, const char* test, const char* typed) -> std::string {
            const StoredFile file = storedFile(text);
            try {
                const std::string condition = comparedWithTyped(file.store->schema().back(), test, typed);
                const RowView view = arrange(file.store, {{condition}}, builtinRegistry()).view;
                return fmt::to_string(fmt::join(*view.members, " "));
            } catch (const Error& error) {
                return error.what();
            }
        };
        const char* plain = "n\n999.99\n1000.00\n1500.00\n";
        COMPARE_TEXT(found(plain, "=", "1,000"), "1");
        COMPARE_TEXT(found(plain, ">", " 1,000.00"), "2");
        for (const char* typed : {"", "1,5", "much", "€5"})
            QVERIFY(found(plain, "<", typed).find("Type a number") != std::string::npos);
        COMPARE_TEXT(found("n\n5\n1000\n", "=", "1,000"), "1");
        COMPARE_TEXT(found("zip\n1234\n01234\n99999\n", "=", "01234"), "1");
        const char* german = "k;n\na;1.200,00\nb;1,20\nc;950,00\n";
        COMPARE_TEXT(found(german, "=", "1.200"), "0");
        COMPARE_TEXT(found(german, "=", "1,2"), "1");
        QVERIFY(found(german, "=", "1.2").find("such as 1.234,5") != std::string::npos);
        COMPARE_TEXT(found("n\n$5.00\n$7.00\n", ">", "$6"), "1");
        COMPARE_TEXT(found("n\n5%\n12%\n", ">", "10"), "1");
        COMPARE_TEXT(found("n\n1\n2\nsoon\n3\n", "=", "soon"), "2");
        COMPARE_TEXT(found("d\n01/02/2026\n02/01/2026\n13/03/2026\n", "=", "01/02/2026"), "0");
        for (const char* times :
             {"t\n2026-01-04 23:59:59\n2026-01-05 00:00:00\n2026-01-05 23:30:00\n2026-01-06 00:00:00\n",
              "t\n2026-01-04T23:59:59-05:00\n2026-01-05T00:00:00+02:00\n2026-01-05T23:30:00-05:00\n2026-01-"
              "06T00:00:00+02:00\n"}) {
            COMPARE_TEXT(found(times, "=", "2026-01-05"), "1 2");
            COMPARE_TEXT(found(times, ">", "2026-01-05"), "3");
            COMPARE_TEXT(found(times, "<=", "2026-01-05"), "0 1 2");
            COMPARE_TEXT(found(times, "=", "2026-01-05 00:00"), "1");
        }
    }

    void anExportedCsvHasNoFormula() {
        const FlowFolder folder;
        exportRows({storedFile("=a,n\n=1+1,-5\n-A1,-$2.50\n=SUM(A1),1\n-,2\n-7,3\n").store},
                   folder.path("out.csv"), builtinRegistry());
        COMPARE_TEXT(folder.read("out.csv"),
                     "\xEF\xBB\xBF'=a,n\n'=1+1,-5\n'-A1,-$2.50\n'=SUM(A1),1\n-,2\n-7,3\n");
    }

    void aRowThatCannotBeOrderedComesLast() {
        const ArrangedRows arranged =
            arrange(storedFile("n\n10\nsoon\n9\n11\n").store, {.order = {{"n"}}}, builtinRegistry());
        QVERIFY(*arranged.view.order == RowList({2, 0, 3, 1}));
        QVERIFY(arranged.warnings.at(0).starts_with("1 row could not be ordered"));
    }

    void saysWhatAnEditDid() {
        const auto change = [](const char* after) {
            return describeChange(storedFile("k,v\na,1\nb,2\nc,3\nc,3\n").store, storedFile(after).store);
        };
        COMPARE_TEXT(change("k,v\na,1\nb,2\nc,3\nc,3\n"), "no row changed");
        COMPARE_TEXT(change("k,v\nc,3\nb,2\na,1\nc,3\n"), "the same rows in another order");
        COMPARE_TEXT(change("k,v\nb,5\nc,3\n"), "1 row changed, 2 fewer rows");
        COMPARE_TEXT(change("k,v,w\nz,0,x\na,1,x\nb,2,x\nc,3,x\nc,3,x\n"), "1 more row, column \"w\" added");
        COMPARE_TEXT(change("k,n\na,1\nb,2\nc,3\nc,\n"), "1 row changed, column \"n\" in place of another");
    }
};

ROWFLOW_SUITE(ResultsTest)

}

#include "results_test.moc"
