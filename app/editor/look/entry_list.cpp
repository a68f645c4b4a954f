#include "app/editor/look/entry_list.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"

#include <QKeyEvent>
#include <QPainter>
#include <QScreen>
#include <QStyledItemDelegate>

namespace rowflow {
namespace {

constexpr int entryIndexRole = Qt::UserRole;
constexpr int entryDetailRole = Qt::UserRole + 1;

class EntryDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex&) const override {
        return {100, EntryList::entryHeight};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        const bool takesKeys = option.widget->hasFocus() || option.widget->focusPolicy() == Qt::NoFocus;
        const bool chosen = takesKeys && option.state.testFlag(QStyle::State_Selected);
        if (chosen || option.state.testFlag(QStyle::State_MouseOver)) {
            painter->setPen(Qt::NoPen);
            painter->setBrush(theme().tint(chosen ? theme().accent : theme().muted));
            painter->drawRoundedRect(option.rect, 6, 6);
        }
        const QRect inner = option.rect.adjusted(8, 6, -8, -6);
        index.data(Qt::DecorationRole)
            .value<QIcon>()
            .paint(painter, QRect(inner.left(), inner.center().y() - 13, 28, 28));
        const QRect text = inner.adjusted(38, 0, 0, 0);
        const auto line = [&](int role, const QColor& colour, int alignment) {
            painter->setPen(colour);
            painter->drawText(text, alignment,
                              option.fontMetrics.elidedText(index.data(role).toString().simplified(),
                                                            Qt::ElideRight, text.width()));
        };
        line(Qt::DisplayRole, theme().text, Qt::AlignTop);
        line(entryDetailRole, theme().muted, Qt::AlignBottom);
        painter->restore();
    }
};

}

std::optional<int> searchRank(const ListEntry& entry, const QString& query) {
    const QString wanted = query.simplified();
    const QString keywords = entry.keywords.join(' ');
    const std::array tests{
        entry.title.startsWith(wanted, Qt::CaseInsensitive),
        entry.keywords.contains(wanted, Qt::CaseInsensitive),
        matchesWords(entry.title, wanted),
        std::ranges::any_of(
            entry.keywords,
            [&](const QString& word) { return word.startsWith(wanted, Qt::CaseInsensitive); }),
        matchesWords(entry.title + ' ' + keywords, wanted),
        matchesWords(QStringList{entry.title, keywords, entry.detail, entry.hiddenText}.join(' '), wanted)};
    const auto* first = std::ranges::find(tests, true);
    return first == tests.end() ? std::nullopt : std::optional<int>(first - tests.begin());
}

EntryList::EntryList() {
    setItemDelegate(new EntryDelegate(this));
    setUniformItemSizes(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setRole(this, "side");
    connect(this, &QListWidget::itemClicked, this, &EntryList::chooseCurrent);
}

void EntryList::setEntries(std::vector<ListEntry> entries) {
    entries_ = std::move(entries);
    filter({});
}

void EntryList::filter(const QString& query) {
    std::multimap<int, size_t> ranked;
    for (size_t i = 0; i < entries_.size(); ++i) {
        if (const std::optional<int> rank = searchRank(entries_[i], query))
            ranked.emplace(*rank, i);
    }
    clear();
    for (const auto& [rank, index] : ranked) {
        auto* item = new QListWidgetItem(entries_[index].icon, entries_[index].title, this);
        item->setData(entryIndexRole, static_cast<qulonglong>(index));
        item->setData(entryDetailRole, entries_[index].detail);
        item->setToolTip(plainTip(entries_[index].detail));
    }
    if (!ranked.empty() && (!query.isEmpty() || !entries_[ranked.begin()->second].isDestructive))
        setCurrentRow(0);
}

void EntryList::chooseCurrent() {
    if (!currentItem())
        return;
    const Callback choose = entries_[currentItem()->data(entryIndexRole).toULongLong()].choose;
    if (aboutToChoose)
        aboutToChoose();
    choose();
}

void EntryList::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        chooseCurrent();
    else
        QListWidget::keyPressEvent(event);
}

void openSearchPopup(QWidget* parent, QPoint globalPosition, const QString& prompt,
                     std::vector<ListEntry> entries) {
    QFrame* popup = styledFrame("popup");
    popup->setParent(parent, Qt::Popup);
    popup->setAttribute(Qt::WA_DeleteOnClose);
    popup->resize(400, 60 + EntryList::entryHeight * std::clamp(static_cast<int>(entries.size()), 1, 7));

    auto* list = new EntryList;
    list->setFocusPolicy(Qt::NoFocus);
    list->aboutToChoose = [popup] { popup->close(); };
    list->setEntries(std::move(entries));
    QLineEdit* box = searchBox(prompt, list);
    QLabel* nothing = plainLabel("Nothing matches.", "muted");
    nothing->setAlignment(Qt::AlignCenter);
    auto* layout = makeLayout<QVBoxLayout>(popup, {8, 8, 8, 8}, 6);
    layout->addWidget(box);
    layout->addWidget(list, 1);
    layout->addWidget(nothing, 1);

    const auto search = [=](const QString& query) {
        list->filter(query);
        list->setVisible(list->count() > 0);
        nothing->setVisible(list->count() == 0);
    };
    search({});
    QObject::connect(box, &QLineEdit::textChanged, popup, search);
    QObject::connect(box, &QLineEdit::returnPressed, list, &EntryList::chooseCurrent);

    const QRect screen = parent->screen()->availableGeometry();
    popup->move(std::max(screen.left(), std::min(globalPosition.x(), screen.right() - popup->width())),
                std::max(screen.top(), std::min(globalPosition.y(), screen.bottom() - popup->height())));
    popup->show();
    box->setFocus();
}

}
