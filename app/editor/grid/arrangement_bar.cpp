#include "app/editor/grid/arrangement_bar.h"

#include "app/editor/model/wording.h"

namespace rowflow {

ArrangementBar::ArrangementBar(TableState& table, const Callback& makeSteps) : table_(table) {
    setRole(this, "heading");
    makeLayout<QHBoxLayout>(chips_, {}, 6)->setAlignment(Qt::AlignLeft);
    chips_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* row = makeLayout<QHBoxLayout>(this, {12, 3, 12, 3}, 12);
    row->addWidget(count_);
    row->addWidget(chips_, 1);
    if (makeSteps) {
        QToolButton* button = linkButton("Add to the flow", makeSteps);
        button->setToolTip("Turns this view into a Filter and a Sort behind the port");
        row->addWidget(button);
    }
    row->addWidget(linkButton("Clear", [this] { table_.arrange([](Arrangement& own) { own = {}; }); }));
    connect(&table, &TableState::arrangementChanged, this, &ArrangementBar::follow);
    hide();
}

void ArrangementBar::follow() {
    const Arrangement& wanted = table_.arrangement();
    const RowView& view = table_.view();
    setVisible(view.store && wanted != Arrangement());
    count_->setText(table_.isArranging() ? "Working…"
                    : !view.members
                        ? "View"
                        : groupedNumber(view.rows()) + " of " + counted(view.store->rows(), "row"));
    if (std::exchange(shown_, wanted) == wanted)
        return;
    for (QWidget* chip : chips_->findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        chip->hide();
        chip->deleteLater();
    }
    for (const std::string& condition : wanted.conditions)
        addChip(toQt(condition), [condition](Arrangement& own) { std::erase(own.conditions, condition); });
    if (!wanted.search.empty())
        addChip("contains “" + toQt(wanted.search) + "”", [](Arrangement& own) { own.search.clear(); });
    for (const SortColumn& column : wanted.order)
        addChip(toQt(column.name) + (column.isDescending ? " ↓" : " ↑"),
                [column](Arrangement& own) { std::erase(own.order, column); });
}

void ArrangementBar::addChip(const QString& text, const std::function<void(Arrangement&)>& remove) {
    QToolButton* chip = linkButton(
        fontMetrics().elidedText(text.simplified(), Qt::ElideMiddle, 300).replace('&', "&&") + "  ×",
        [this, remove] { table_.arrange(remove); });
    setRole(chip, "chip");
    chip->setToolTip(plainTip(text + "\nClick to take it away."));
    chips_->layout()->addWidget(chip);
}

}
