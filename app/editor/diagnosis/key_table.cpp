#include "app/editor/diagnosis/key_table.h"

#include "analysis/results/visible_text.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace rowflow {
namespace {

/// Set on the cells that are part of a key: their text, or false for NULL.
constexpr int keyCellRole = Qt::UserRole;

class KeyCellDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QVariant cell = index.data(keyCellRole);
        if (!cell.isValid())
            return;
        painter->save();
        painter->setClipRect(option.rect);
        paintCell(*painter, option.rect,
                  cell.typeId() == QMetaType::QString ? std::optional(cell.toString()) : std::nullopt, false);
        painter->restore();
    }
};

}

KeyTable::KeyTable() {
    setAccessibleName("Keys");
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setItemDelegate(new KeyCellDelegate(this));
    header()->setSectionsMovable(false);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addCommand(
        this, "&Copy", {}, {Qt::CTRL | Qt::Key_C}, [this] { copySelected(); }, Qt::WidgetShortcut);
}

void KeyTable::start(const QStringList& headings) {
    clear();
    const QStringList all = QStringList("Rows") + headings + QStringList(QString(""));
    setColumnCount(static_cast<int>(all.size()));
    setHeaderLabels(all);
    headerItem()->setTextAlignment(0, Qt::AlignRight | Qt::AlignVCenter);
}

void KeyTable::addKey(uint64_t rows, const KeyCells& cells, const QString& remark) {
    auto* item = new QTreeWidgetItem(this, {groupedNumber(rows)});
    item->setTextAlignment(0, Qt::AlignRight | Qt::AlignVCenter);
    int column = 1;
    for (const std::optional<std::string>& cell : cells) {
        item->setData(column, keyCellRole, cell ? QVariant(toQt(*cell)) : QVariant(false));
        item->setData(column++, Qt::AccessibleTextRole, cell ? visibleText(toQt(*cell)) : "NULL");
    }
    item->setText(columnCount() - 1, remark);
}

void KeyTable::fitColumns() {
    setColumnWidth(0, 72);
    for (int column = 1; column < columnCount() - 1; ++column) {
        int width = fontMetrics().horizontalAdvance(headerItem()->text(column));
        for (int row = 0; row < topLevelItemCount(); ++row)
            width = std::max(width, fontMetrics().horizontalAdvance(
                                        topLevelItem(row)->data(column, Qt::AccessibleTextRole).toString()));
        setColumnWidth(column, std::clamp(width + 32, 120, 380));
    }
    setColumnWidth(columnCount() - 1, 40);
}

void KeyTable::showExamples(const CauseCount& cause, const Diagnosis& diagnosis) {
    QStringList headings = toQtList(diagnosis.keyNames);
    size_t others = 0;
    for (const KeyExample& example : cause.examples)
        others = std::max(others, example.match.size());
    for (size_t part = 0; part < others; ++part)
        headings << (cause.cause == Cause::Absent ? "Nearest " : "Would match ") +
                        toQt(diagnosis.otherNames[part]);
    start(headings);
    for (const KeyExample& example : cause.examples) {
        KeyCells cells = example.key;
        cells.insert(cells.end(), example.match.begin(), example.match.end());
        QStringList remarks;
        if (example.outOfRange)
            remarks << "No row meets the other conditions";
        if (example.edits > 0)
            remarks << counted(example.edits, "edit") + " away";
        if (!example.table.empty())
            remarks << "in " + toQt(example.table);
        addKey(example.rows, cells, remarks.join(' '));
    }
    fitColumns();
}

void KeyTable::showDuplicates(const Diagnosis& diagnosis) {
    start(toQtList(diagnosis.otherNames));
    for (const Duplicates::Example& example : diagnosis.duplicates.value_or(Duplicates()).examples)
        addKey(example.rows, example.key, example.disagrees ? "The rows disagree" : "The rows agree");
    fitColumns();
}

void KeyTable::copySelected() const {
    const QVariant cell = currentIndex().data(keyCellRole);
    const QVariant shown = cell.typeId() == QMetaType::QString ? cell : currentIndex().data();
    QApplication::clipboard()->setText(inertCell(shown.toString()));
}

}
