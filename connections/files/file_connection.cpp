#include "connections/files/file_connection.h"

#include "connections/csv/csv_table.h"
#include "connections/files/input_file.h"
#include "connections/json/json_table.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

Setting formatSetting() {
    return {
        .key = "format",
        .kind = SettingKind::Choice,
        .label = "Format",
        .help =
            "By default a name that ends in `.json`, `.jsonl` or `.ndjson` means JSON, and any other CSV.",
        .advanced = true,
        .choices = {"csv", "json"}};
}

bool isJsonFile(const Json& settings) {
    if (!settings["format"].isNull())
        return settings["format"].text() == "json";
    const std::string path = lowerAscii(settings["path"].text());
    return path.ends_with(".json") || path.ends_with(".jsonl") || path.ends_with(".ndjson");
}

TablePtr openFile(const Json& settings, const Environment& environment) {
    const bool isJson = isJsonFile(settings);
    for (const Setting& setting : isJson ? csvSettings() : Settings{recordPathSetting()}) {
        const bool isShared = setting.key == "types" || setting.key == "encoding";
        if (!isShared && settings[setting.key] != setting.defaultValue) {
            throw FlowError("{} is read as {}, which has no setting \"{}\". Remove it from the connection, "
                            "or set \"format\".",
                            settings["path"].text(), isJson ? "JSON" : "CSV", setting.key);
        }
    }
    return isJson ? openJson(settings, environment).table : openCsv(settings);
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
        if (!table_)
            table_ = openFile(settings_, environment_);
        return table_;
    }

private:
    Json settings_;
    Environment environment_;
    mutable std::mutex mutex_;
    mutable TablePtr table_;
};

}

ConnectionType fileConnectionType() {
    return {"file",
            "File",
            "A CSV or JSON file as a lookup table.",
            Settings{inputPathSetting("The CSV or JSON file."), formatSetting(), recordPathSetting()} +
                csvSettings(),
            [](const Json& settings, const Environment& environment) {
                return std::make_shared<FileConnection>(settings, environment);
            },
            true};
}

}
