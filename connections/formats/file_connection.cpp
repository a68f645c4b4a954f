#include "connections/formats/file_connection.h"

#include "connections/formats/file_table.h"
#include "connections/storage/compression.h"
#include "connections/storage/file_pattern.h"
#include "connections/storage/storage.h"
#include "runtime/run/result_cache.h"

namespace rowflow {
namespace {

using Formats = std::vector<FormatType>;

Settings settingsOfAll(const Formats& formats) {
    Settings all;
    for (const FormatType& format : formats) {
        for (const Setting& setting : format.settings) {
            if (std::ranges::count(all, setting.key, &Setting::key) == 0)
                all.push_back(setting);
        }
    }
    return all;
}

/// Such as "a, b or c".
std::string alternatives(std::span<const std::string> words) {
    if (words.size() < 2)
        return words.empty() ? "" : words.front();
    return fmt::format("{} or {}", fmt::join(words.first(words.size() - 1), ", "), words.back());
}

Setting formatSetting(const Formats& formats) {
    Setting setting{.key = "format", .kind = SettingKind::Choice, .label = "Format", .advanced = true};
    std::string byEnding;
    for (const FormatType& format : formats) {
        setting.choices.push_back(format.type);
        if (&format != &formats.front() && !format.fileExtensions.empty())
            byEnding +=
                fmt::format("{} for `.{}`; ", format.title, fmt::join(format.fileExtensions, "`, `."));
    }
    if (!formats.empty())
        setting.help = fmt::format("By default the ending of the name decides: {}otherwise {}.", byEnding,
                                   formats.front().title);
    return setting;
}

template <class Test>
const FormatType& firstThat(const Formats& formats, Test test) {
    const auto found = std::ranges::find_if(formats, test);
    return found == formats.end() ? formats.at(0) : *found;
}

class FileConnection : public Connection {
public:
    FileConnection(const Formats& formats, Json settings, const Environment& environment)
        : settings_(std::move(settings)),
          format_(settings_["format"].isNull()
                      ? formatOfPath(formats, settings_["path"].text())
                      : firstThat(formats,
                                  [&](const FormatType& format) {
                                      return format.type == settings_["format"].text();
                                  })),
          declared_(settingsOfAll(formats)), sampleOnly_(environment.samplesFiles()),
          cache_(environment.resultCache) {}

    std::string resource() const override { return realPath(settings_["path"].text()); }

    std::vector<std::string> tables() const override {
        return format_.tablesIn && settings_["sheet"].isNull()
                   ? format_.tablesIn(findFiles(settings_["path"].text(), {}).front())
                   : std::vector<std::string>();
    }

    TablePtr open(const TableRequest& request) const override {
        if (!request.query.empty())
            throw SettingError(
                "query", "a file cannot be queried. Remove the query, or choose a database connection.");
        if (!request.computed.empty())
            throw SettingError("keys",
                               "a file has no server to evaluate anything. Remove \"evaluateOnServer\".");
        const std::lock_guard lock(mutex_);
        const std::string name = format_.hasTables ? request.table : "";
        TablePtr& table = tables_[name];
        if (!table) {
            refuseForeignSettings();
            const OpenedFiles opened =
                openFiles(format_, {settings_, findFiles(settings_["path"].text(), {}), name, sampleOnly_},
                          cache_.get());
            table = opened.table;
            stamps_ = tables_.size() == 1 || stamps_ == opened.stamps ? opened.stamps : std::nullopt;
        }
        for (size_t column = 0; column < table->schema().size(); ++column) {
            if (const std::string refusal = table->refusalOf(column); !refusal.empty())
                throw RunError("{}", refusal);
        }
        return table;
    }

    std::optional<Fingerprint> contentStamp() const override {
        const std::lock_guard lock(mutex_);
        return stamps_;
    }

private:
    void refuseForeignSettings() const {
        for (const Setting& setting : declared_) {
            if (std::ranges::count(format_.settings, setting.key, &Setting::key) == 0 &&
                settings_[setting.key] != setting.defaultValue) {
                throw FlowError(
                    "{} is read as {}, which has no setting \"{}\". Remove it from the connection, "
                    "or set \"format\".",
                    settings_["path"].text(), format_.title, setting.key);
            }
        }
    }

    Json settings_;
    FormatType format_;
    Settings declared_;
    bool sampleOnly_;
    std::shared_ptr<ResultCache> cache_;
    mutable std::mutex mutex_;
    mutable std::map<std::string, TablePtr> tables_;
    mutable std::optional<Fingerprint> stamps_;
};

}

ConnectionType fileConnectionType(const Formats& formats) {
    std::vector<std::string> titles;
    std::ranges::transform(formats, std::back_inserter(titles), &FormatType::title);
    const Setting path = inputPathSetting(
        fmt::format("The {} file, or a pattern such as `data/*.csv`.", alternatives(titles)));
    return {.type = "file",
            .title = "File",
            .summary = fmt::format("A {} file as a lookup table.", alternatives(titles)),
            .settings = Settings{path, formatSetting(formats)} + settingsOfAll(formats) +
                        Settings{fileColumnSetting()},
            .create =
                [formats](const Json& settings, const Environment& environment) {
                    return std::make_shared<FileConnection>(formats, settings, environment);
                },
            .isLocal = true,
            .forFormats = fileConnectionType,
            .kind = ConnectionKind::File};
}

OpenedFiles openFiles(const FormatType& format, const FileRequest& request, ResultCache* cache) {
    const std::optional<Fingerprint> stamps = fingerprintOfFiles(request.paths);
    const auto open = [&] {
        return std::make_shared<OpenedFiles>(OpenedFiles{format.open(request), stamps});
    };
    if (!cache || !stamps)
        return *open();
    // The stamps are not in the key, so that no earlier version of a file is held open.
    const Fingerprint key =
        fingerprintOf({"files", format.type, request.settings, request.table, request.sampleOnly});
    auto known = cache->get<OpenedFiles>(key, open, ResultCache::bytesOfHandle);
    if (known->stamps != stamps) {
        cache->remove(key);
        cache->put(key, known = open(), ResultCache::bytesOfHandle);
    }
    return *known;
}

const FormatType& formatOfPath(const Formats& formats, std::string_view path) {
    const std::string extension = formatExtension(path);
    return firstThat(formats, [&](const FormatType& format) {
        return std::ranges::count(format.fileExtensions, extension) > 0;
    });
}

const FormatType& formatOfContent(const Formats& formats, std::string_view content) {
    return firstThat(
        formats, [&](const FormatType& format) { return format.recognises && format.recognises(content); });
}

}
