#include "app/editor/grid/profile_pane.h"

#include "analysis/results/visible_text.h"
#include "app/editor/grid/cell_painting.h"
#include "app/editor/grid/column_header.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"

#include <QStyledItemDelegate>

namespace rowflow {
namespace {

enum BarRole : uint16_t { IsNullRole = Qt::UserRole, RowsRole, ShareRole, ConditionRole };

class BarDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex&) const override {
        return {0, option.fontMetrics.height() + 5};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        const Theme& colours = theme();
        const bool isLit = option.state.testAnyFlags(QStyle::State_MouseOver | QStyle::State_HasFocus);
        const QString count = groupedNumber(index.data(RowsRole).toULongLong());
        const QRect room = option.rect.adjusted(4, 1, -4, -1);
        painter->fillRect(room, colours.tint(colours.muted, isLit ? 0.14F : 0));
        painter->fillRect(room.left(), room.top(),
                          static_cast<int>(std::ceil(room.width() * index.data(ShareRole).toDouble())),
                          room.height(), colours.tint(colours.accent, isLit ? 0.45F : 0.26F));
        paintCell(*painter, room.adjusted(0, 0, -option.fontMetrics.horizontalAdvance(count) - 4, 0),
                  index.data(IsNullRole).toBool() ? std::nullopt : std::optional(index.data().toString()),
                  false);
        painter->setPen(colours.muted);
        painter->drawText(room.adjusted(0, 0, -6, 0), Qt::AlignRight | Qt::AlignVCenter, count);
    }
};

}

ProfilePane::ProfilePane(TableState& table)
    : table_(table), otherKind_(linkButton({}, [this] {
          prefersValues_ = !prefersValues_;
          showColumn(column_);
      })) {
    setRole(this, "surface");
    bars_->setAccessibleName("Bars");
    bars_->setItemDelegate(new BarDelegate(bars_));
    bars_->setMouseTracking(true);
    bars_->setToolTip("Click a bar to show only its rows");
    auto* heading = makeLayout<QHBoxLayout>(nullptr, {4, 0, 4, 0}, 8);
    heading->addWidget(title_, 1);
    heading->addWidget(otherKind_);
    facts_->setContentsMargins(4, 0, 4, 0);
    auto* column = makeLayout<QVBoxLayout>(this, {8, 4, 8, 0}, 3);
    column->addLayout(heading);
    column->addWidget(facts_);
    column->addWidget(bars_, 1);
    const auto filter = [this](const QListWidgetItem* bar) {
        table_.addCondition(bar->data(ConditionRole).toString().toStdString());
    };
    for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated})
        connect(bars_, signal, this, filter);
    connect(&table, &TableState::profiled, this, &ProfilePane::follow);
    connect(&table, &TableState::viewChanged, this, [this] { showColumn(column_); });
}

void ProfilePane::showColumn(size_t column) {
    column_ = table_.view().store && column < table_.view().schema().size() ? column : 0;
    shown_ = nullptr;
    follow();
}

void ProfilePane::follow() {
    const ColumnProfile* profile = table_.profileOf(column_);
    if (!table_.view().store || table_.view().schema().empty() ||
        (profile && profile == std::exchange(shown_, profile)))
        return;
    const std::string& name = table_.view().schema()[column_].name;
    title_->setText(visibleText(toQt(name)));
    facts_->setText(!profile ? "Counting…"
                             : (table_.rows().isWhole() ? "" : "Only of the sample. ") +
                                   profileFacts(*profile).join('\n'));
    otherKind_->setVisible(profile && !profile->histogram.empty());
    otherKind_->setText(prefersValues_ ? "Histogram" : "Commonest");
    bars_->clear();
    if (!profile)
        return;
    std::vector<ColumnProfile::Bar> bars =
        prefersValues_ || profile->histogram.empty() ? profile->commonest : profile->histogram;
    if (table_.view().schema()[column_].type.type == Type::Instant && !prefersValues_ &&
        !profile->histogram.empty())
        facts_->setText(facts_->text() + "\nThe bars are cut at midnight UTC");
    if (profile->nulls > 0)
        bars.push_back({std::nullopt, profile->nulls, quoteName(name) + " IS NULL"});
    const auto most =
        static_cast<double>(bars.empty() ? 1 : std::ranges::max(bars, {}, &ColumnProfile::Bar::rows).rows);
    for (const ColumnProfile::Bar& bar : bars) {
        auto* item = new QListWidgetItem(toQt(bar.label.value_or("NULL")), bars_);
        item->setData(IsNullRole, !bar.label);
        item->setData(RowsRole, qulonglong{bar.rows});
        item->setData(ShareRole, static_cast<double>(bar.rows) / most);
        item->setData(ConditionRole, toQt(bar.condition));
    }
}

}
