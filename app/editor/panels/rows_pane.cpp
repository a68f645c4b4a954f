#include "app/editor/panels/rows_pane.h"

#include "app/editor/model/wording.h"

namespace rowflow {

RowsPane::RowsPane()
    : header_(styledFrame("heading")), headerGrid_(makeLayout<QGridLayout>(header_, {12, 6, 12, 6})),
      title_(plainLabel({}, "strong")), tabs_(new QTabBar), summary_(new ElidedLabel("muted")),
      warnings_(wrappedLabel({}, "caution")), pages_(new QStackedWidget), table_(new RowsTable),
      obstacle_(wrappedLabel({}, "muted")) {
    setRole(this, "surface");
    setRole(tabs_, "ports");
    tabs_->setDrawBase(false);
    tabs_->setExpanding(false);
    tabs_->setUsesScrollButtons(false);
    tabs_->setAccessibleName("Ports");
    title_->setMaximumWidth(240);
    summary_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    obstacle_->setAlignment(Qt::AlignCenter);
    obstacle_->setMargin(24);
    pages_->addWidget(table_);
    pages_->addWidget(obstacle_);
    setFocusProxy(table_);

    headerGrid_->setHorizontalSpacing(12);
    headerGrid_->addWidget(title_, 0, 0);
    headerGrid_->addWidget(tabs_, 0, 1);
    headerGrid_->setColumnStretch(2, 1);
    auto* column = makeLayout<QVBoxLayout>(this);
    column->addWidget(header_);
    column->addWidget(warnings_);
    column->addWidget(pages_, 1);
    title_->hide();
    header_->hide();
    showRows(rows_);

    patience_.setSingleShot(true);
    patience_.setInterval(250);
    connect(&patience_, &QTimer::timeout, this, [this] {
        // Another port's rows must not stand under this port's name.
        if (portOfRows_ != port())
            showRows(noRows("Reading rows…"));
        summary_->setText("Updating…");
    });
    connect(tabs_, &QTabBar::currentChanged, this, &RowsPane::portChosen);
}

void RowsPane::setTitle(const QString& title) {
    showText(title_, title);
}

void RowsPane::showPorts(const std::string& node, const NodeShape& shape,
                         const std::optional<PortEnd>& wanted) {
    const QSignalBlocker notAChoice(tabs_);
    std::vector<PortEnd> ports;
    const ShownPort* start = wanted ? shape.find(wanted->name.port, wanted->isInput) : nullptr;
    start = start ? start : shape.previewPort();
    int current = 0;
    for (const ShownPort& port : shape.ports) {
        current = &port == start ? static_cast<int>(ports.size()) : current;
        if (port.kind != PortKind::Service || &port == start)
            ports.push_back({{node, port.name}, port.isInput});
    }
    if (ports != ports_) {
        while (tabs_->count() > 0)
            tabs_->removeTab(0);
        for (const PortEnd& port : ports) {
            const int tab = tabs_->addTab(toQt(port.name.port));
            tabs_->setTabToolTip(tab, helpMarkup(shape.find(port.name.port, port.isInput)->help));
        }
        ports_ = std::move(ports);
    }
    tabs_->setCurrentIndex(current);
    header_->setVisible(!ports_.empty());
}

std::optional<PortEnd> RowsPane::port() const {
    return ports_.empty() ? std::nullopt : std::optional(ports_[tabs_->currentIndex()]);
}

void RowsPane::expectRows() {
    if (!patience_.isActive())
        patience_.start();
}

void RowsPane::showRows(const ShownRowsPtr& rows) {
    patience_.stop();
    rows_ = rows;
    portOfRows_ = port();
    const bool hasTable = !rows->columns.empty();
    pages_->setCurrentIndex(hasTable ? 0 : 1);
    if (hasTable)
        table_->setRows(rows);
    obstacle_->setText(rows->obstacle);
    summary_->setText(rows->summary);
    setRole(summary_, rows->isSample ? "warning" : "muted");
    summary_->setToolTip(plainTip((QStringList(rows->summary) + rows->explanation).join('\n').trimmed()));
    showText(warnings_, rows->warnings.mid(0, 3).join('\n'));
    placeSummary();
}

void RowsPane::resizeEvent(QResizeEvent* event) {
    QFrame::resizeEvent(event);
    placeSummary();
}

void RowsPane::placeSummary() {
    const int taken = tabs_->sizeHint().width() + (title_->isHidden() ? 0 : title_->sizeHint().width()) +
                      4 * headerGrid_->horizontalSpacing();
    headerGrid_->removeWidget(summary_);
    if (taken + summary_->sizeHint().width() <= width())
        headerGrid_->addWidget(summary_, 0, 2);
    else
        headerGrid_->addWidget(summary_, 1, 0, 1, 3);
}

}
