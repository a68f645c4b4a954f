#include "app/editor/forms/entry_grid.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QRegularExpression>
#include <QTableView>

namespace rowflow {
namespace {

/// Tabs between the cells, and quotes around a cell that holds a tab or a line break.
std::vector<QStringList> pastedRows(const QString& text) {
    static const QRegularExpression cell(R"re((?:"((?:[^"]|"")*+)"|([^\t\r\n]*))(\t|\r\n|\r|\n|\z))re");
    std::vector<QStringList> rows(1);
    for (const QRegularExpressionMatch& match : cell.globalMatch(text)) {
        rows.back() << match.captured(1).replace("\"\"", "\"") + match.captured(2);
        if (match.captured(3) != "\t")
            rows.emplace_back();
    }
    std::erase_if(rows, [](const QStringList& cells) { return cells.join("").isEmpty(); });
    return rows;
}

/// Ends with a blank row, which becomes an entry once it is typed into.
class EntryModel : public QAbstractTableModel {
public:
    EntryModel(const Json& entries, std::function<void(Json)> edited, QObject* parent)
        : QAbstractTableModel(parent), entries_(entries.members()), edited_(std::move(edited)) {}

    int rowCount(const QModelIndex& = {}) const override { return count() + 1; }
    int columnCount(const QModelIndex& = {}) const override { return 2; }
    Qt::ItemFlags flags(const QModelIndex& index) const override {
        return QAbstractTableModel::flags(index) | Qt::ItemIsEditable;
    }

    QVariant headerData(int section, Qt::Orientation, int role) const override {
        return role == Qt::DisplayRole ? QVariant(section == 0 ? "Key" : "Value") : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const bool isBlank = index.row() == count();
        const Json cell = isBlank               ? Json()
                          : index.column() == 0 ? entries_[index.row()].key
                                                : entries_[index.row()].value;
        if (role == Qt::ForegroundRole && cell.isNull())
            return theme().muted;
        if (role == Qt::DisplayRole && cell.isNull())
            return !isBlank ? "NULL" : index.column() == 0 ? "Add a key…" : "";
        return role == Qt::DisplayRole || role == Qt::EditRole ? QVariant(toQt(cell.text())) : QVariant();
    }

    bool setData(const QModelIndex& index, const QVariant& value, int) override {
        if (value.toString() == data(index, Qt::EditRole).toString())
            return false;
        if (index.row() == count()) {
            beginInsertRows({}, count() + 1, count() + 1);
            entries_.emplace_back();
            endInsertRows();
        }
        const std::string text = value.toString().toStdString();
        if (index.column() == 0)
            entries_[index.row()].key = text;
        else
            entries_[index.row()].value = text;
        emit dataChanged(index.siblingAtColumn(0), index.siblingAtColumn(1));
        report();
        return true;
    }

    void append(const std::vector<QStringList>& rows) {
        beginResetModel();
        for (const QStringList& cells : rows)
            entries_.push_back({cells[0].toStdString(), cells.size() > 1 ? cells[1].toStdString() : Json()});
        endResetModel();
        report();
    }

    void remove(const QItemSelection& selection) {
        std::vector<bool> chosen(rowCount());
        for (const QItemSelectionRange& range : selection)
            std::fill(chosen.begin() + range.top(), chosen.begin() + range.bottom() + 1, true);
        std::vector<Json::Member> kept;
        for (int row = 0; row < count(); ++row) {
            if (!chosen[row])
                kept.push_back(entries_[row]);
        }
        beginResetModel();
        entries_ = std::move(kept);
        endResetModel();
        report();
    }

private:
    int count() const { return static_cast<int>(entries_.size()); }

    void report() const {
        Json object = Json::object(entries_);
        std::erase(object.members(), Json::Member());
        edited_(std::move(object));
    }

    std::vector<Json::Member> entries_;
    std::function<void(Json)> edited_;
};

}

QWidget* makeEntryGrid(const Json& entries, std::function<void(Json)> edited) {
    auto* grid = new QWidget;
    auto* table = new QTableView;
    auto* model = new EntryModel(entries, std::move(edited), table);
    table->setModel(model);
    setRole(table, "framed");
    table->setAccessibleName("Entries");
    table->setFixedHeight(260);
    table->setTabKeyNavigation(false);
    table->setEditTriggers(table->editTriggers() | QAbstractItemView::SelectedClicked);
    table->verticalHeader()->hide();
    table->horizontalHeader()->setHighlightSections(false);
    table->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    table->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    table->setCurrentIndex(model->index(0, 0));
    // Enter goes on to the value, and then to the next key.
    QObject::connect(table->itemDelegate(), &QAbstractItemDelegate::closeEditor, table,
                     [table](QWidget*, QAbstractItemDelegate::EndEditHint hint) {
                         if (hint != QAbstractItemDelegate::SubmitModelCache)
                             return;
                         const QModelIndex at = table->currentIndex();
                         const QModelIndex next = at.sibling(at.row() + at.column(), 1 - at.column());
                         table->setCurrentIndex(next.isValid() ? next : at);
                     });

    const auto paste = [table, model] {
        model->append(pastedRows(QApplication::clipboard()->text()));
        table->scrollToBottom();
    };
    const auto remove = [table, model] { model->remove(table->selectionModel()->selection()); };
    addCommand(table, "Paste Rows", {}, {QKeySequence::Paste}, paste, Qt::WidgetShortcut);
    addCommand(table, "Remove Rows", {}, {QKeySequence::Delete}, remove, Qt::WidgetShortcut);
    auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 2);
    buttons->addWidget(linkButton("Paste rows from a spreadsheet", paste));
    buttons->addWidget(linkButton("Remove rows", remove));
    buttons->addStretch();
    auto* column = makeLayout<QVBoxLayout>(grid, {0, 0, 0, 12}, 3);
    column->addWidget(table);
    column->addLayout(buttons);
    return grid;
}

}
