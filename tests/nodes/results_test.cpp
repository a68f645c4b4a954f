#include "analysis/results/cell_conditions.h"
#include "analysis/results/column_profile.h"
#include "analysis/results/rows_change.h"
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
