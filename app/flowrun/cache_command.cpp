#include "algorithms/matching/key_matcher.h"
#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"
#include "app/process.h"
#include "nodes/enrich/cache/cache_file.h"
#include "nodes/enrich/lookup/answer.h"
#include "runtime/columns/convert.h"
#include "runtime/os/log.h"
#include "runtime/text/count_of.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/time_text.h"

#include <algorithm>

namespace rowflow {
namespace {

std::string timeText(int64_t milliseconds) {
    char text[maxSpelledSize];
    return {text, writeValue(text, Instant{milliseconds / 1000 * microsPerSecond})};
}

std::string valueText(std::string_view value, const Schema& columns) {
    if (value.empty())
        return "(no match)";
    const ColumnPtr padded = textCell(value);
    std::vector<const char*> cursors;
    forEachMatch(padded->texts()[0], [&](const char* fields) { cursors.push_back(fields); });
    const std::vector<ColumnPtr> cells = unpackRows(typesOf(columns), cursors, padded);
    std::string text;
    for (size_t row = 0; row < cursors.size(); ++row) {
        for (size_t column = 0; column < cells.size(); ++column)
            text += fmt::format("{}{}={}",
                                column > 0 ? ", "
                                : row > 0  ? "; "
                                           : "",
                                columns[column].name, describeRow({&cells[column], 1}, row));
    }
    return text;
}

void list(const std::vector<CacheFile::StoreSummary>& stores, const std::string& path) {
    if (stores.empty())
        return printLog("There are no cache stores in {}.\n", path);
    TextTable table({1, 2});
    table.add({"Store", "Entries", "Bytes"});
    for (const CacheFile::StoreSummary& store : stores)
        table.add({forTerminal(store.name), digitsOf(store.entries), digitsOf(store.bytes)});
    fmt::print("{}", table.text());
}

void show(CacheFile& file, const CacheFile::StoreSummary& store, size_t rows) {
    const std::map<int64_t, StoredLayout> layouts = file.layouts(store.name, false);
    TextTable table;
    table.add({"Key", "Saved", "Expires", "Value"});
    file.forEachEntry(store.name, rows, [&](const CacheFile::Entry& entry) {
        const StoredLayout& layout = layouts.at(entry.layout);
        table.add({forTerminal(keyText(entry.key, layout.keyParts), 60), timeText(entry.savedMs),
                   entry.expiresMs ? timeText(*entry.expiresMs) : "never",
                   forTerminal(valueText(entry.value, layout.columns))});
    });
    fmt::print("{}", table.text());
    std::fflush(stdout);
    if (store.entries > rows)
        printLog("These are {} of {} entries; --rows shows more.\n", digitsOf(rows), digitsOf(store.entries));
}

}

int cacheCommand(const CommandLine& line, const Registry&) {
    constexpr std::string_view form = "cache list | cache show STORE | cache clear STORE";
    const std::string action = line.arguments.empty() ? "list" : line.arguments.front();
    if (action != "list" && action != "show" && action != "clear")
        throw UsageError("There is no cache command {}. Write: flowrun {}", inQuotes(action), form);
    line.expectArguments(action == "list" ? 0 : 2, action == "list" ? 1 : 2, form);

    const std::filesystem::path stateFolder =
        line.stateFolder.empty() ? environmentFor({}).stateFolder : std::filesystem::path(line.stateFolder);
    const std::string path =
        line.storeFile.empty() ? CacheFile::defaultPath(stateFolder).string() : line.storeFile;
    const std::unique_ptr<SqliteDatabase> reading = CacheFile::openExisting(path);
    const std::vector<CacheFile::StoreSummary> stores =
        reading ? CacheFile(*reading).stores() : std::vector<CacheFile::StoreSummary>();
    if (action == "list") {
        list(stores, path);
        return Success;
    }

    const std::string& name = line.arguments[1];
    const auto store = std::ranges::find(stores, name, &CacheFile::StoreSummary::name);
    if (store == stores.end()) {
        std::vector<std::string> names;
        std::ranges::transform(stores, std::back_inserter(names), &CacheFile::StoreSummary::name);
        printLog("The store {} has no entries in {}.{}\n", inQuotes(name), path,
                 names.empty() ? "" : ' ' + suggestName(name, names));
        // Clearing what is already empty has done its job.
        return action == "clear" ? Success : RunFailed;
    }
    if (action == "show") {
        CacheFile file(*reading);
        show(file, *store, line.rows);
        return Success;
    }
    SqliteDatabase writing(path, SqliteDatabase::Access::Write, CacheFile::patience);
    const uint64_t removed = CacheFile(writing).clear(name);
    if (!line.quiet)
        printLog("Removed {} entr{} from {}.\n", digitsOf(removed), removed == 1 ? "y" : "ies",
                 inQuotes(name));
    return Success;
}

}
