#include "nodes/enrich/lookup/similar/decisions.h"

#include "connections/formats/csv/csv_format.h"
#include "connections/formats/csv/csv_table.h"
#include "connections/storage/output_file.h"
#include "runtime/columns/convert.h"
#include "runtime/os/file_stamp.h"
#include "runtime/tables/table_scan.h"
#include "runtime/text/ascii.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace rowflow {
namespace {

using Cells = std::vector<std::string>;

/// A spreadsheet may change it. Only the header is asked, so that a line with another one is noticed.
char separatorOf(std::string_view text) {
    const std::string_view header = trimAscii(text).substr(0, trimAscii(text).find_first_of("\r\n"));
    constexpr std::string_view separators = ",;\t|";
    return *std::ranges::max_element(separators, {},
                                     [&](char separator) { return std::ranges::count(header, separator); });
}

/// The file as text, with whatever other columns its owner has given it.
struct DecisionFile {
    Cells header{"key", "candidate", "match"};
    std::vector<Cells> rows;
    size_t key = 0;
    size_t candidate = 1;
    size_t match = 2;
    char separator = ',';
    std::string byteOrderMark;

    explicit DecisionFile(const std::string& path) {
        if (FileStamp::of(path).size == 0)
            return;
        learnStyle(path);
        try {
            read(path);
        } catch (const RunError& error) {
            // The reader's advice goes on to name settings that a Lookup lacks.
            constexpr std::string_view advice = "Correct the row";
            const std::string_view message = error.what();
            if (const size_t at = message.rfind(advice); at != message.npos)
                throw RunError("{}Give it the same cells and separator as the first line.",
                               message.substr(0, at));
            throw;
        }
    }

    void learnStyle(const std::string& path) {
        std::ifstream stream(path, std::ios::binary);
        const std::string bytes(std::istreambuf_iterator<char>(stream), {});
        if (const std::optional<size_t> at = firstInvalidUtf8(bytes))
            throw RunError("line {} of the decisions in {} is not UTF-8. Save the file as UTF-8, which Excel "
                           "calls \"CSV UTF-8\".",
                           std::ranges::count(std::string_view(bytes).substr(0, *at), '\n') + 1, path);
        const std::string_view text = withoutByteOrderMark(bytes);
        byteOrderMark = bytes.substr(0, bytes.size() - text.size());
        separator = separatorOf(text);
    }

    void read(const std::string& path) {
        const FormatType csv = csvFormatType();
        Json settings = Json::object();
        for (const Setting& setting : csv.settings)
            settings.set(setting.key, setting.defaultValue);
        const Json fixed = Json::object({{"path", path},
                                         {"separator", std::string(1, separator)},
                                         {"header", true},
                                         {"skipRows", 0},
                                         {"skip", false},
                                         {"quote", "\""},
                                         {"escape", "none"},
                                         {"nulls", Json::array({""})}});
        for (const auto& [name, value] : fixed.members())
            settings.set(name, value);
        const TablePtr table = csv.open({settings, {path}});
        header.clear();
        std::ranges::transform(table->schema(), std::back_inserter(header), &Field::name);
        key = columnNamed("key", path);
        candidate = columnNamed("candidate", path);
        match = columnNamed("match", path);
        const std::atomic<bool> cancelled = false;
        scanTable(*table, allColumns(*table), RunContext({}, true, cancelled),
                  [this](const Batch& batch) -> Completion { return [this, batch] { add(batch); }; });
    }

    size_t columnNamed(std::string_view name, const std::string& path) const {
        const auto found = std::ranges::find_if(
            header, [&](const std::string& own) { return equalIgnoringAsciiCase(trimAscii(own), name); });
        if (found == header.end())
            throw RunError("the decisions in {} have no column {}. Start the file with the line "
                           "\"key,candidate,match\".",
                           path, inQuotes(name));
        return found - header.begin();
    }

    void add(const Batch& batch) {
        const size_t first = rows.size();
        rows.resize(first + batch.rows);
        for (const ColumnPtr& column : batch.columns) {
            const ColumnPtr texts = column->type().storage() == Type::Text ? column : asText(column);
            for (size_t row = 0; row < batch.rows; ++row)
                rows[first + row].emplace_back(texts->texts()[row]);
        }
    }

    /// Gives the last of the rows, or an empty one.
    Cells remove(const std::string& keyText, const std::string& candidateText) {
        Cells last(header.size());
        std::erase_if(rows, [&](const Cells& row) {
            const bool isSamePair = row[key] == keyText && row[candidate] == candidateText;
            if (isSamePair)
                last = row;
            return isSamePair;
        });
        return last;
    }

    void write(const std::string& path) const {
        Batch batch{{}, rows.size() + 1};
        for (size_t column = 0; column < header.size(); ++column) {
            auto cells = makeColumn({Type::Text}, batch.rows);
            for (size_t row = 0; row < batch.rows; ++row) {
                cells->setText(row, (row == 0 ? header : rows[row - 1])[column]);
                cells->nulls()[row] = cells->texts()[row].empty();
            }
            batch.columns.push_back(std::move(cells));
        }
        OutputFile file(path);
        file.write(byteOrderMark);
        file.write(formatCsv(batch, {.separator = separator}).text());
        file.prepare();
        file.commit();
    }
};

}

Decisions readDecisions(const std::string& path) {
    std::error_code unreadable;
    if (const auto folder = std::filesystem::path(path).parent_path();
        !folder.empty() && !std::filesystem::is_directory(folder, unreadable))
        throw RunError(
            "the folder of the decisions in {} does not exist. Correct the path, or make the folder.", path);
    const DecisionFile file(path);
    Decisions decisions;
    for (const Cells& row : file.rows) {
        const std::string match = lowerAscii(trimAscii(row[file.match]));
        if (match.empty())
            continue;
        if (match != "true" && match != "false")
            throw RunError("in {}, the \"match\" of {} and {} is {}. Write true or false, or leave it empty.",
                           path, inQuotes(row[file.key]), inQuotes(row[file.candidate]),
                           inQuotes(row[file.match]));
        std::vector<Decision>& ofKey = decisions[row[file.key]];
        std::erase_if(ofKey, [&](const Decision& other) { return other.candidate == row[file.candidate]; });
        ofKey.push_back({row[file.key], row[file.candidate], match == "true"});
    }
    return decisions;
}

void recordDecision(const std::string& path, const Decision& decision) {
    DecisionFile file(path);
    Cells own = file.remove(decision.key, decision.candidate);
    own[file.key] = decision.key;
    own[file.candidate] = decision.candidate;
    own[file.match] = decision.isMatch ? "true" : "false";
    file.rows.push_back(std::move(own));
    file.write(path);
}

void forgetDecision(const std::string& path, const std::string& key, const std::string& candidate) {
    DecisionFile file(path);
    file.remove(key, candidate);
    file.write(path);
}

}
