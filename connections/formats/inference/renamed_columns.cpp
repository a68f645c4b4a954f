#include "connections/formats/inference/renamed_columns.h"

#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {

Setting renamedColumnsSetting() {
    return {.key = "renamedColumns",
            .kind = SettingKind::Choice,
            .label = "Columns that look renamed",
            .help = "Where one file of a pattern lacks a column in use and has another in its place: `error` "
                    "fails the run, and `null` takes them for two columns, each NULL where it is absent.",
            .defaultValue = "error",
            .advanced = true,
            .choices = {"error", "null"},
            .choiceLabels = {"Refuse the file", "Fill with NULL"}};
}

std::string whyRenamed(size_t column, const std::vector<FileColumns>& files,
                       const std::vector<std::string>& names) {
    const auto lacks = [column](const FileColumns& file) { return !file.has[column]; };
    if (std::ranges::none_of(files, lacks))
        return {};
    std::vector<bool> isBeside(names.size());
    const FileColumns* owner = nullptr;
    for (const FileColumns& file : files) {
        if (lacks(file))
            continue;
        // A key that only some records have is optional, and its absence means nothing.
        if (!file.alwaysHas[column])
            return {};
        owner = owner ? owner : &file;
        for (size_t other = 0; other < names.size(); ++other)
            isBeside[other] = isBeside[other] || file.has[other];
    }
    for (const FileColumns& file : files) {
        for (size_t other = 0; owner && lacks(file) && other < names.size(); ++other) {
            if (file.alwaysHas[other] && !isBeside[other])
                return fmt::format(
                    "{} has no column {}, which {} has, but a column {}, so it looks renamed. Give them "
                    "one name, or if they are two columns, set \"renamedColumns\" to \"null\".",
                    file.name, inQuotes(names[column]), owner->name, inQuotes(names[other]));
        }
    }
    return {};
}

}
