#include "connections/files/file_connection.h"

#include "connections/csv/csv_table.h"
#include "connections/files/input_file.h"

namespace rowflow {
namespace {

class FileConnection : public Connection {
public:
    explicit FileConnection(Json settings) : settings_(std::move(settings)) {}

    std::string resource() const override { return realPath(settings_["path"].text()); }
    std::vector<std::string> tables() const override { return {}; }

    TablePtr open(const TableRequest& request) const override {
        if (!request.query.empty())
            throw SettingError(
                "query", "a file cannot be queried. Remove the query, or choose a database connection.");
        const std::lock_guard lock(mutex_);
        if (!table_)
            table_ = openCsv(settings_);
        return table_;
    }

private:
    Json settings_;
    mutable std::mutex mutex_;
    mutable TablePtr table_;
};

}

ConnectionType fileConnectionType() {
    return {
        "file",
        "File",
        "A CSV or JSON file as a lookup table.",
        Settings{inputPathSetting("The CSV or JSON file.")} + csvSettings(),
        [](const Json& settings, const Environment&) { return std::make_shared<FileConnection>(settings); },
        true};
}

}
