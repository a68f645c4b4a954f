#include "connections/formats/inference/table_header.h"

#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/first_row.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QString>

namespace rowflow {

Setting optionalHeaderSetting() {
    return {.key = "header",
            .kind = SettingKind::Bool,
            .label = "Has a header",
            .help = "By default the first row is one, unless it has the dates and numbers of the other rows. "
                    "Without one, the columns are `column1`, `column2` and so on."};
}

bool standsOutAsHeader(LeadingRows rows) {
    for (size_t column = 0; column < rows[0].cells.size(); ++column) {
        if (kindOfCell(rows[0].cells[column]) == CellKind::Text &&
            kindOfColumn(rowsBelow(rows), column) > CellKind::Text)
            return true;
    }
    return false;
}

TableStart settleTableStart(LeadingRows rows, size_t top, const Json& settings, const PlaceWords& words,
                            const std::function<uint64_t(size_t)>& numberOf) {
    const LeadingRows table = rows.subspan(top);
    const Json& header = settings["header"];
    const FirstRow verdict = header.isNull()   ? judgeFirstRow(table)
                             : header.isTrue() ? FirstRow::Header
                                               : FirstRow::Data;
    const auto placeOf = [&](size_t row) { return fmt::format("{} {}", words.row, numberOf(row)); };
    const auto textOf = [&](size_t row) {
        return rowInQuotes(std::span(rows[row].cells).first(rows[row].width()));
    };
    if (verdict == FirstRow::Undecided)
        throw RunError(
            "{}, {}: {} may be the header or the first row of data. Set \"header\" to true or false.",
            words.file, placeOf(top), textOf(top));

    TableStart start{verdict != FirstRow::Data};
    StartNotes& notes = start.notes;
    notes.decisions.push_back(start.hasHeader ? "the header is " + placeOf(top)
                                              : "no header; data from " + placeOf(top));
    if (!start.hasHeader && header.isNull())
        notes.omissions.emplace_back("header",
                                     fmt::format("takes {} as data and names the columns column1, column2 "
                                                 "and so on, unless \"header\" is true",
                                                 placeOf(top)));
    if (top > 0)
        notes.omissions.emplace_back(
            "title",
            fmt::format("takes {} as the {} and skips {} above it, unless \"{}\" is set", placeOf(top),
                        start.hasHeader ? "header" : "first row", textOf(0), words.topSetting));
    start.unitRows = start.hasHeader && !keepsExtraRows(settings) ? countUnitRows(table) : 0;
    if (start.unitRows > 0) {
        notes.omissions.emplace_back(
            "units", fmt::format("skips {}, {},{} as units, unless \"skip\" is false", placeOf(top + 1),
                                 textOf(top + 1), start.unitRows > 1 ? " and the next" : ""));
    } else if (start.hasHeader && !keepsExtraRows(settings)) {
        const FirstRow second = judgeSecondRow(table);
        if (second == FirstRow::Header || (second == FirstRow::Undecided && settings["skip"].isTrue())) {
            start.unitRows = 1;
            notes.omissions.emplace_back(
                "second header", fmt::format("skips {}, {}, as a second header, unless \"skip\" is false",
                                             placeOf(top + 1), textOf(top + 1)));
        } else if (second == FirstRow::Undecided) {
            throw RunError("{}, {}: {} may be data or a second header. Set \"skip\" to "
                           "true to leave it out, or to false to keep it.",
                           words.file, placeOf(top + 1), textOf(top + 1));
        }
    }
    return start;
}

std::string rowInQuotes(std::span<const std::string> cells) {
    return inQuotes(QString::fromStdString(fmt::to_string(fmt::join(cells, ", "))).toStdString());
}

std::vector<std::string> columnNames(std::vector<std::string> header) {
    for (size_t i = 0; i < header.size(); ++i) {
        header[i] = QString::fromStdString(header[i]).trimmed().toStdString();
        if (header[i].empty())
            header[i] = fmt::format("column{}", i + 1);
    }
    makeNamesUnique(header);
    return header;
}

}
