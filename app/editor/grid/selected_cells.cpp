#include "app/editor/grid/selected_cells.h"

#include "analysis/results/view_runs.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"
#include "runtime/values/amount_text.h"

#include <numeric>

namespace rowflow {
namespace {

std::vector<size_t> columnsOfCells(const QRect& cells) {
    std::vector<size_t> columns(cells.width());
    std::iota(columns.begin(), columns.end(), cells.left());
    return columns;
}

QString forSpreadsheet(const std::optional<QString>& cell) {
    if (!cell)
        return {};
    const bool needsQuotes = cell->isEmpty() || std::ranges::any_of(*cell, [](QChar c) {
                                 return QStringView(u"\t\r\n\"").contains(c);
                             });
    const QString text = inertCell(*cell);
    return needsQuotes ? '"' + QString(text).replace('"', "\"\"") + '"' : text;
}

/// A column of plain numbers has a unit of its own.
bool haveOneUnit(const Schema& columns, const QRect& cells) {
    std::string units;
    for (const size_t column : columnsOfCells(cells)) {
        const ColumnType& type = columns[column].type;
        if (isNumber(type.type))
            addUnits(units, type.spelling.units.empty() ? "none" : type.spelling.units);
    }
    return !areSeveralUnits(units);
}

/// Of the terms, added up.
QString totalOf(const RowView& rows, const std::vector<std::string>& terms, const Registry& registry) {
    const Json field =
        Json::object({{"name", "total"}, {"expression", fmt::to_string(fmt::join(terms, " + "))}});
    const auto result = resultOf(
        rows, {{.type = "aggregate", .config = Json::object({{"fields", Json::array({field})}})}}, registry);
    constexpr size_t only = 0;
    return withThousands(cellText(*result->read(0, {&only, 1}).columns.front(), 0).value_or(""));
}

}

QString textForClipboard(const RowView& view, const QRect& cells, bool withNames) {
    constexpr int64_t mostCells = 5'000'000;
    if (int64_t{cells.width()} * cells.height() > mostCells)
        throw RunError("the clipboard takes at most {} cells. Export the rows, or select fewer.",
                       groupedNumber(mostCells).toStdString());
    const std::vector<size_t> columns = columnsOfCells(cells);
    const Batch rows = view.page(cells.top(), cells.height(), columns);
    if (cells.size() == QSize(1, 1) && !withNames)
        return inertCell(cellText(*rows.columns[columns.front()], 0).value_or(""));
    QString text;
    for (int row = withNames ? -1 : 0; row < cells.height(); ++row) {
        for (const size_t column : columns)
            text += forSpreadsheet(row < 0 ? toQt(view.schema()[column].name)
                                           : cellText(*rows.columns[column], row)) +
                    (column == columns.back() ? '\n' : '\t');
    }
    return text;
}

QString describeSelection(const RowView& view, const QRect& cells, const Registry& registry) {
    constexpr int mostColumns = 200;
    if (cells.width() > mostColumns)
        return counted(cells.height(), "row") + " selected";
    const RowView rows = view.stretch(cells.top(), cells.height());
    std::vector<std::string> counts;
    std::vector<std::string> sums;
    for (const size_t column : columnsOfCells(cells)) {
        const Field& field = view.schema()[column];
        counts.push_back(fmt::format("COUNT({})", quoteName(field.name)));
        if (isNumber(field.type.type))
            sums.push_back(fmt::format("COALESCE(SUM({}), 0)", quoteName(field.name)));
        else if (field.type.type == Type::Interval && cells.width() == 1)
            sums.push_back(fmt::format("SUM({})", quoteName(field.name)));
    }
    const QString count = "Count " + totalOf(rows, counts, registry);
    if (!haveOneUnit(view.schema(), cells))
        return count + " · No sum: the units differ";
    try {
        return sums.empty() ? count : count + " · Sum " + totalOf(rows, sums, registry);
    } catch (const Error&) {
        return count + " · No sum: some cells cannot be added";
    }
}

}
