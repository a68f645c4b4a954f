#include "nodes/write/appended_spelling.h"

#include "connections/formats/csv/csv_table.h"
#include "runtime/columns/convert.h"
#include "runtime/flow/references.h"
#include "runtime/flow/settings.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

Schema columnsOfCsv(const std::string& path, Json settings) {
    const FormatType csv = csvFormatType();
    References references(Json::object(), {});
    std::erase_if(settings.members(), [](const Json::Member& member) { return member.value.isNull(); });
    return csv.open({resolveSettings(csv.settings, settings, references, {}), {path}, "", true})->schema();
}

}

AppendedSpelling::AppendedSpelling(const InputFile& old, const std::string& path, const Json& settings,
                                   const Schema& columns, const std::vector<std::optional<size_t>>& places)
    : file_(old.name()) {
    const Schema stored = columnsOfCsv(path, settings);
    for (size_t place = 0; place < std::min(places.size(), stored.size()); ++place) {
        const std::optional<size_t> column = places[place];
        if (!column)
            continue;
        const auto& [name, type] = columns[*column];
        const Spelling& before = stored[place].type.spelling;
        const bool areNumbers = isNumber(type.type) && isNumber(stored[place].type.type);
        if (areNumbers && before.decimalMark == ',' && type.spelling.decimalMark != ',')
            clashes_.push_back({*column, name, '.'});
        if (areNumbers && before.decimalMark == '.' && type.spelling.decimalMark == ',')
            clashes_.push_back({*column, name, ','});
        if (isTime(type.type) && before.dateOrder != DateOrder::Unknown &&
            type.spelling.dateOrder != DateOrder::Unknown && before.dateOrder != type.spelling.dateOrder)
            throw RunError("{} has the day and the month of column {} in the other order than the new rows. "
                           "Make it a \"date\" with \"types\" on the reader.",
                           file_, inQuotes(name));
    }
}

void AppendedSpelling::check(const Batch& rows) const {
    for (const Clash& clash : clashes_) {
        const ColumnPtr texts = asText(rows.columns[clash.column]);
        for (size_t row = 0; row < rows.rows; ++row) {
            if (!texts->isNull(row) && texts->texts()[row].find(clash.sign) != std::string_view::npos)
                throw RunError("{} has another decimal mark in column {} than the new {}. Write to another "
                               "file, or swap the mark with REPLACE.",
                               file_, inQuotes(clash.name), inQuotes(texts->texts()[row]));
        }
    }
}

}
