#include "app/editor/review/pair_table.h"

#include "analysis/results/visible_text.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "app/editor/review/text_difference.h"

#include <QHeaderView>
#include <QStyledItemDelegate>
#include <QTextLayout>

namespace rowflow {
namespace {

enum PairColumn : uint8_t {
    DecisionColumn,
    RowsColumn,
    KeyColumn,
    CandidateColumn,
    ConfidenceColumn,
    ReasonColumn,
    FieldsColumn,
    PairColumns
};

/// Draws a key or a candidate, with a mark on what the other lacks.
class DifferenceDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const std::array texts{index.siblingAtColumn(KeyColumn).data().toString(),
                               index.siblingAtColumn(CandidateColumn).data().toString()};
        const size_t side = index.column() == KeyColumn ? 0 : 1;
        const QBitArray marks = differingCharacters(texts[0], texts[1])[side];
        QTextCharFormat marked;
        marked.setBackground(theme().tint(theme().warning, 0.35F));
        marked.setFontUnderline(true);
        QList<QTextLayout::FormatRange> ranges;
        for (int at = 0; at < marks.size(); ++at) {
            if (marks[at] && at > 0 && marks[at - 1])
                ++ranges.back().length;
            else if (marks[at])
                ranges.push_back({at, 1, marked});
        }
        const QRect inner = option.rect.adjusted(cellPadding, 0, -cellPadding, 0);
        QTextLayout layout(option.fontMetrics.elidedText(texts[side], Qt::ElideRight, inner.width()),
                           option.font);
        layout.setFormats(ranges);
        layout.beginLayout();
        const QTextLine line = layout.createLine();
        layout.endLayout();
        painter->save();
        painter->setClipRect(option.rect);
        painter->setPen(index.data(Qt::ForegroundRole).value<QColor>());
        layout.draw(painter,
                    {static_cast<qreal>(inner.left()), inner.top() + (inner.height() - line.height()) / 2});
        painter->restore();
    }

    QString displayText(const QVariant&, const QLocale&) const override { return {}; }
};

}

class PairTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    std::shared_ptr<const Doubts> doubts = std::make_shared<Doubts>();
    Verdicts verdicts;

    void replace(std::shared_ptr<const Doubts> other) {
        beginResetModel();
        doubts = std::move(other);
        endResetModel();
    }

    /// Neither it nor another candidate of its key was accepted, and it was not rejected.
    bool isOpen(const DoubtfulPair& pair) const {
        for (auto verdict = verdicts.lower_bound({pair.texts.first, ""});
             verdict != verdicts.end() && verdict->first.first == pair.texts.first; ++verdict) {
            if (verdict->second || verdict->first == pair.texts)
                return false;
        }
        return true;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(doubts->pairs.size());
    }
    int columnCount(const QModelIndex&) const override { return PairColumns; }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        static const QStringList headings{"Decision",   "Rows",         "Key",       "Candidate",
                                          "Confidence", "Why in doubt", "Its fields"};
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(column);
        return orientation == Qt::Horizontal && role == Qt::DisplayRole ? headings[column] : QVariant();
    }

    QVariant data(const QModelIndex& index, int role) const override {
        const DoubtfulPair& pair = doubts->pairs[index.row()];
        const auto verdict = verdicts.find(pair.texts);
        const bool isDecided = verdict != verdicts.end();
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(index.column());
        if (role == Qt::ForegroundRole && isDecided && index.column() == DecisionColumn)
            return verdict->second ? theme().success : theme().error;
        if (role == Qt::ForegroundRole)
            return isOpen(pair) && index.column() <= ConfidenceColumn ? theme().text : theme().muted;
        if (role != Qt::DisplayRole && role != Qt::ToolTipRole)
            return {};
        const QString text = QStringList{!isDecided        ? ""
                                         : verdict->second ? "Accepted"
                                                           : "Rejected",
                                         groupedNumber(pair.rows),
                                         visibleText(toQt(pair.texts.first)),
                                         visibleText(toQt(pair.texts.second)),
                                         QString::number(pair.confidence, 'f', 3),
                                         capitalised(pair.reason),
                                         pair.fields.simplified()}[index.column()];
        return role == Qt::DisplayRole || text.isEmpty() ? text : plainTip(text);
    }

private:
    static QVariant alignmentOf(int column) {
        return ((column == RowsColumn || column == ConfidenceColumn ? Qt::AlignRight : Qt::AlignLeft) |
                Qt::AlignVCenter)
            .toInt();
    }
};

PairTable::PairTable() : model_(new Model(this)) {
    setAccessibleName("Pairs in doubt");
    setModel(model_);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    horizontalHeader()->setHighlightSections(false);
    for (const auto& [column, width] : {std::pair{DecisionColumn, 80},
                                        {RowsColumn, 64},
                                        {ConfidenceColumn, 92},
                                        {ReasonColumn, 230},
                                        {FieldsColumn, 140}})
        setColumnWidth(column, width);
    for (const PairColumn column : {KeyColumn, CandidateColumn}) {
        setItemDelegateForColumn(column, new DifferenceDelegate(this));
        horizontalHeader()->setSectionResizeMode(column, QHeaderView::Stretch);
    }
}

const std::vector<DoubtfulPair>& PairTable::pairs() const {
    return model_->doubts->pairs;
}

const DoubtfulPair* PairTable::currentPair() const {
    return currentIndex().isValid() ? &pairs()[currentIndex().row()] : nullptr;
}

void PairTable::showPairs(std::shared_ptr<const Doubts> doubts) {
    const DoubtfulPair::Texts current = currentPair() ? currentPair()->texts : DoubtfulPair::Texts();
    model_->replace(std::move(doubts));
    if (!goTo(current) && verdicts().empty())
        selectRow(0);
}

bool PairTable::goTo(const DoubtfulPair::Texts& pair) {
    const auto found = std::ranges::find(pairs(), pair, &DoubtfulPair::texts);
    if (found != pairs().end())
        selectRow(static_cast<int>(found - pairs().begin()));
    return found != pairs().end();
}

void PairTable::advance() {
    const auto next = std::find_if(pairs().begin() + currentIndex().row(), pairs().end(),
                                   [this](const DoubtfulPair& pair) { return model_->isOpen(pair); });
    if (next != pairs().end())
        selectRow(static_cast<int>(next - pairs().begin()));
    else
        selectionModel()->clear();
}

const Verdicts& PairTable::verdicts() const {
    return model_->verdicts;
}

void PairTable::setVerdicts(Verdicts verdicts) {
    model_->verdicts = std::move(verdicts);
    viewport()->update();
}

}
