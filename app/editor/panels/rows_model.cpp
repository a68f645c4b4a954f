#include "app/editor/panels/rows_model.h"

#include "app/editor/model/visible_text.h"
#include "app/editor/model/wording.h"

namespace rowflow {
namespace {

QString profileText(const ShownColumn& column, int rows) {
    const ColumnProfile& profile = column.profile;
    QStringList lines{visibleText(column.name) + ": " + column.type +
                      (column.isGuessed ? ", guessed from the file" : "")};
    if (column.isOverwritten)
        lines << "This node overwrites the row's own value.";
    lines << ""
          << "Of the " + counted(rows, "row") + " shown:"
          << QString("%1 distinct, %2 NULL, %3 empty")
                 .arg(groupedNumber(profile.distinct), groupedNumber(profile.nulls),
                      groupedNumber(profile.empties));
    if (profile.untidy > 0)
        lines << groupedNumber(profile.untidy) + " with stray white space or invisible characters";
    if (!profile.least.isEmpty())
        lines << "From " + profile.least + " to " + profile.greatest;
    if (!profile.commonest.empty())
        lines << ""
              << "Most often:";
    for (const auto& [value, count] : profile.commonest)
        lines << groupedNumber(count) + " × " + (value.isEmpty() ? "\"\"" : visibleText(value).left(60));
    return lines.join('\n');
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

}

void RowsModel::setRows(ShownRowsPtr rows) {
    beginResetModel();
    rows_ = std::move(rows);
    endResetModel();
}

QString RowsModel::textOf(const QModelIndexList& cells, bool withNames) const {
    if (cells.size() == 1 && !withNames)
        return inertCell(cell(cells.front()).value_or(""));
    std::set<int> rows;
    std::set<int> columns;
    for (const QModelIndex& index : cells) {
        rows.insert(index.row());
        columns.insert(index.column());
    }
    if (withNames)
        rows.insert(-1);
    QString text;
    for (const int row : rows) {
        QStringList line;
        for (const int column : columns)
            line << forSpreadsheet(row < 0 ? rows_->columns[column].name : rows_->columns[column].cells[row]);
        text += line.join('\t') + '\n';
    }
    return text;
}

QVariant RowsModel::data(const QModelIndex& index, int role) const {
    const std::optional<QString>& text = cell(index);
    if (role == Qt::DisplayRole)
        return text.value_or("NULL");
    if (role == Qt::ToolTipRole)
        return !text ? "NULL: no value" : text->isEmpty() ? "Empty text" : plainTip(*text);
    return {};
}

QVariant RowsModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation == Qt::Vertical)
        return QAbstractTableModel::headerData(section, orientation, role);
    if (role == Qt::ToolTipRole)
        return plainTip(profileText(rows_->columns[section], rows_->rows));
    return role == Qt::DisplayRole ? rows_->columns[section].name : QVariant();
}

}
