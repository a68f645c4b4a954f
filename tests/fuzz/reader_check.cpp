#include "tests/fuzz/reader_check.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "tests/fuzz/finding.h"

#include <sys/mman.h>
#include <unistd.h>

namespace rowflow::test {
namespace {

/// Each cell as its text, and as the value that its column's type gives it.
void appendRows(std::string& text, const Batch& batch) {
    std::vector<ColumnPtr> columns;
    for (const ColumnPtr& column : batch.columns) {
        RowErrors strays;
        columns.insert(columns.end(), {asText(column), asJson(convert(column, column->type().type, strays))});
    }
    for (size_t row = 0; row < batch.rows; ++row) {
        for (const ColumnPtr& column : columns)
            (text += column->isNull(row) ? "NULL" : column->texts()[row]) += '|';
        text += '\n';
    }
}

std::string contentOf(const Table& table, const Tuning& tuning) {
    const std::atomic<bool> cancelled = false;
    const RunContext run(tuning, true, cancelled);
    std::string rows;
    std::string badRows;
    uint64_t skipped = 0;
    try {
        const std::unique_ptr<Scan> scan = table.scan(allColumns(table), run);
        while (const Scan::Task task = scan->next()) {
            const ScanResult result = task();
            appendRows(rows, result.rows);
            appendRows(badRows, result.badRows);
            skipped += result.skipped;
        }
    } catch (const Error& error) {
        return std::string("refused: ") + error.what();
    }
    if (firstInvalidUtf8(rows + badRows))
        requireSame("The rows and valid UTF-8", rows + badRows, "");
    return fmt::format("{}bad:\n{}skipped: {}", rows, badRows, skipped);
}

}

void checkReader(std::string_view bytes, const std::function<TablePtr(const std::string&)>& open,
                 PlainPath plainPath) {
    static const int file = ::memfd_create("input", 0);
    if (::ftruncate(file, 0) != 0 || ::pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        std::abort();
    TablePtr table;
    try {
        table = open(fmt::format("/proc/self/fd/{}", file));
    } catch (const Error&) {
        return;
    }
    static const Tuning fast;
    static const Tuning plain{1, 1, false};
    const std::string fastContent = contentOf(*table, fast);
    const std::string plainContent = contentOf(*table, plain);
    if (plainPath == PlainPath::AgreesOnErrors || !plainContent.starts_with("refused: "))
        requireSame("The fast and the plain reading", fastContent, plainContent);
}

}
