#include "connections/formats/file_connection.h"

#include "connections/formats/csv/csv_table.h"
#include "connections/formats/excel/excel_file.h"
#include "connections/formats/file_table.h"
#include "connections/formats/json/json_table.h"
#include "connections/storage/compression.h"
#include "connections/storage/file_pattern.h"

namespace rowflow {
namespace {

struct FileKind {
    std::string name;
    std::string title;
    std::vector<std::string> extensions;
    Settings settings;
};

/// The first is the default.
std::vector<FileKind> fileKinds() {
    return {{"csv", "CSV", {}, csvSettings()},
            {"json", "JSON", {"json", "jsonl", "ndjson"}, jsonSettings()},
            {"excel", "Excel", {"xlsx", "xlsm", "xls", "xlsb"}, excelSettings()}};
}

Settings settingsOfAllKinds() {
    Settings all;
    for (const FileKind& kind : fileKinds()) {
        for (const Setting& setting : kind.settings) {
            if (std::ranges::count(all, setting.key, &Setting::key) == 0)
                all.push_back(setting);
        }
    }
    return all;
}

Setting formatSetting() {
    return {
        .key = "format",
        .kind = SettingKind::Choice,
        .label = "Format",
        .help =
            "By default a name that ends in `.json`, `.jsonl` or `.ndjson` means JSON, `.xlsx` or `.xlsm` "
            "Excel, and any other CSV.",
        .advanced = true,
        .choices = {"csv", "json", "excel"}};
}

FileKind kindOf(const Json& settings) {
    const std::string extension = formatExtension(settings["path"].text());
    const std::vector<FileKind> kinds = fileKinds();
    const auto kind = std::ranges::find_if(kinds, [&](const FileKind& other) {
        return settings["format"].isNull() ? std::ranges::count(other.extensions, extension) > 0
                                           : settings["format"].text() == other.name;
    });
    return kind == kinds.end() ? kinds.front() : *kind;
}

TablePtr openFile(const Json& settings, const std::string& table, const Environment& environment) {
    const FileKind kind = kindOf(settings);
    for (const Setting& setting : settingsOfAllKinds()) {
        if (std::ranges::count(kind.settings, setting.key, &Setting::key) == 0 &&
            settings[setting.key] != setting.defaultValue) {
            throw FlowError("{} is read as {}, which has no setting \"{}\". Remove it from the connection, "
                            "or set \"format\".",
                            settings["path"].text(), kind.title, setting.key);
        }
    }
    const std::vector<std::string> paths = findFiles(settings["path"].text(), {});
    if (kind.name == "excel")
        return openExcel(settings, paths, table);
    return kind.name == "json" ? openJson(settings, paths, environment).table
                               : openCsv(settings, paths, environment.sampleOnly);
}

class FileConnection : public Connection {
public:
    FileConnection(Json settings, Environment environment)
        : settings_(std::move(settings)), environment_(std::move(environment)) {}

    std::string resource() const override { return realPath(settings_["path"].text()); }
    std::vector<std::string> tables() const override { return {}; }

    TablePtr open(const TableRequest& request) const override {
        if (!request.query.empty())
            throw SettingError(
                "query", "a file cannot be queried. Remove the query, or choose a database connection.");
        if (!request.computed.empty())
            throw SettingError("keys",
                               "a file has no server to evaluate anything. Remove \"evaluateOnServer\".");
        const std::lock_guard lock(mutex_);
        // Only a workbook has more than one table.
        const std::string name = kindOf(settings_).name == "excel" ? request.table : "";
        TablePtr& table = tables_[name];
        if (!table)
            table = openFile(settings_, name, environment_);
        for (size_t column = 0; column < table->schema().size(); ++column) {
            if (const std::string refusal = table->refusalOf(column); !refusal.empty())
                throw RunError("{}", refusal);
        }
        return table;
    }

private:
    Json settings_;
    Environment environment_;
    mutable std::mutex mutex_;
    mutable std::map<std::string, TablePtr> tables_;
};

}

ConnectionType fileConnectionType() {
    const Setting path = inputPathSetting("The CSV, JSON or Excel file, or a pattern such as `data/*.csv`.");
    return {"file",
            "File",
            "A CSV, JSON or Excel file as a lookup table.",
            Settings{path, formatSetting()} + settingsOfAllKinds() + Settings{fileColumnSetting()},
            [](const Json& settings, const Environment& environment) {
                return std::make_shared<FileConnection>(settings, environment);
            },
            true};
}

}
