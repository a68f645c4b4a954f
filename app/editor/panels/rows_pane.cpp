#include "app/editor/panels/rows_pane.h"

#include "analysis/results/cell_conditions.h"
#include "app/editor/grid/arrangement_bar.h"
#include "app/editor/grid/selected_cells.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QClipboard>

namespace rowflow {

RowsPane::RowsPane(const Registry& registry, const Callback& makeSteps)
    : table(registry), grid(new RowsGrid(table)), findings(new FindingList), header_(styledFrame("heading")),
      headerGrid_(makeLayout<QGridLayout>(header_, {12, 4, 8, 4})),
      tools_(makeLayout<QHBoxLayout>(nullptr, {}, 2)), title_(plainLabel({}, "strong")), tabs_(new QTabBar),
      summary_(new ElidedLabel("muted")),
      cost_(new Banner("connections", {{"Get all rows", [this] { emit allRowsWanted(); }}})),
      pages_(new QStackedWidget), halves_(new QSplitter), obstacle_(wrappedLabel({}, "muted")),
      said_(new ElidedLabel("success")), selected_(new ElidedLabel("muted")) {
    setRole(this, "surface");
    setRole(tabs_, "ports");
    tabs_->setDrawBase(false);
    tabs_->setExpanding(false);
    tabs_->setUsesScrollButtons(false);
    tabs_->setAccessibleName("Ports");
    title_->setMaximumWidth(240);
    summary_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    selected_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    obstacle_->setAlignment(Qt::AlignCenter);
    obstacle_->setMargin(12);
    halves_->setHandleWidth(1);
    halves_->setChildrenCollapsible(false);
    halves_->addWidget(grid);
    pages_->addWidget(halves_);
    pages_->addWidget(obstacle_);
    setFocusProxy(grid);
    // Neither messages nor tools may keep the canvas from growing.
    setMinimumSize(240, 1);

    headerGrid_->setHorizontalSpacing(12);
    headerGrid_->addWidget(title_, 0, 0);
    headerGrid_->addWidget(tabs_, 0, 1);
    headerGrid_->setColumnStretch(2, 1);
    headerGrid_->addLayout(tools_, 0, 3);
    QFrame* footer = styledFrame("footing");
    auto* line = makeLayout<QHBoxLayout>(footer, {12, 2, 12, 2}, 12);
    line->addWidget(said_, 1);
    line->addWidget(selected_, 1);
    auto* column = makeLayout<QVBoxLayout>(this);
    for (QWidget* part :
         std::initializer_list<QWidget*>{header_, cost_, findings, new ArrangementBar(table, makeSteps)})
        column->addWidget(part);
    column->addWidget(pages_, 1);
    column->addWidget(footer);
    title_->hide();
    header_->hide();
    addCommands();
    showRows(noRows({}));

    ticks_.setInterval(100);
    connect(&ticks_, &QTimer::timeout, this, &RowsPane::showProgress);
    connect(tabs_, &QTabBar::currentChanged, this, &RowsPane::portChosen);
    connect(&table, &TableState::viewChanged, this, &RowsPane::showFindings);
    connect(&table, &TableState::viewChanged, this, &RowsPane::describeSelection);
    connect(grid, &RowsGrid::selectionChanged, this, &RowsPane::describeSelection);
    connect(grid, &RowsGrid::menuWanted, this, &RowsPane::showMenu);
}

/// They refer to the table, which would otherwise go first.
RowsPane::~RowsPane() {
    delete pages_;
}

void RowsPane::addCommands() {
    const auto command = [&](const QString& text, const QKeySequence& key, const Callback& act) {
        return addCommand(grid, text, {}, {key}, act, Qt::WidgetShortcut);
    };
    copyActions_ = {
        command("&Copy", Qt::CTRL | Qt::Key_C, [this] { copy(false); }),
        command("Copy with Column &Names", Qt::CTRL | Qt::SHIFT | Qt::Key_C, [this] { copy(true); })};
    command("Select &All", Qt::CTRL | Qt::Key_A, [this] { grid->selectAll(); });
    command("Column &Menu", Qt::ALT | Qt::Key_Down, [this] {
        if (const QPoint cell = grid->current(); cell.x() >= 0)
            showMenu(cell, grid->viewport()->mapToGlobal(grid->rectOf({cell.x(), -1}).bottomLeft()));
    });
}

void RowsPane::addTool(QWidget* tool) {
    tools_->addWidget(tool);
}

void RowsPane::addSide(QWidget* side) {
    halves_->addWidget(side);
    halves_->setStretchFactor(0, 1);
}

void RowsPane::setTitle(const QString& title) {
    showText(title_, title);
}

void RowsPane::say(const QString& text, bool isWarning) {
    setRole(said_, isWarning ? "warning" : "success");
    said_->setText(text);
    said_->setToolTip(plainTip(text));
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
        // A preview has no events, and an input without a wire no rows.
        const bool mayHaveRows = port.kind != PortKind::Service && port.kind != PortKind::Notify &&
                                 !(port.isInput && port.isSpare);
        if (mayHaveRows || &port == start)
            ports.push_back({{node, port.name}, port.isInput});
    }
    if (ports != ports_) {
        while (tabs_->count() > 0)
            tabs_->removeTab(0);
        for (const PortEnd& port : ports) {
            const int tab = tabs_->addTab(portLabel(port.name.port));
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
    if (!std::exchange(isExpecting_, true))
        ticks_.start();
}

void RowsPane::showProgress() {
    const std::optional<double> done = progress ? progress() : std::nullopt;
    const QString percent = done ? QString(" %1%").arg(static_cast<int>(*done * 100)) : "";
    if (!isExpecting_) {
        grid->followGrowth();
        return summary_->setText(rows().summary() + (done ? " ·" + percent : ""));
    }
    // Another port's rows must not stand under this port's name.
    if (portOfRows_ != port() || !rows().store) {
        table.setRows(noRows({}), portOfRows_ == port());
        pages_->setCurrentWidget(obstacle_);
        obstacle_->setText("Working through all rows…" + percent);
    }
    cost_->say({});
    grid->setStale(true);
    setRole(summary_, "warning");
    summary_->setText("Updating…" + percent);
}

void RowsPane::showRows(const ShownRowsPtr& rows) {
    isExpecting_ = false;
    if (rows->extent == ShownRows::Extent::Growing)
        ticks_.start();
    else
        ticks_.stop();
    pages_->setCurrentIndex(rows->store ? 0 : 1);
    grid->setStale(false);
    table.setRows(rows, std::exchange(portOfRows_, port()) == port());
    obstacle_->setText(rows->obstacle);
    summary_->setText(rows->summary());
    setRole(summary_, rows->extent == ShownRows::Extent::Whole ? "muted" : "warning");
    summary_->setToolTip(plainTip((QStringList(rows->summary()) + rows->explanation).join('\n').trimmed()));
    cost_->say(rows->cost.isEmpty() ? QString() : "To show all rows: " + rows->cost);
    showFindings();
    placeSummary();
}

void RowsPane::showFindings() {
    std::vector<Finding> all = rows().findings;
    for (const std::string& warning : table.warnings())
        all.insert(all.begin(),
                   {.message = capitalised(toQt(warning)), .severity = Finding::Severity::Warning});
    findings->showFindings(std::move(all));
}

void RowsPane::describeSelection() {
    const QRect cells = grid->selection();
    selectionJob_.drop();
    selected_->clear();
    if (cells.isEmpty() || cells.size() == QSize(1, 1))
        return;
    selectionJob_.start(
        [this, cells, view = table.view(), registry = &table.registry,
         isWhole = table.isWhole()](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, isWhole, text = rowflow::describeSelection(view, cells, *registry)] {
                setRole(selected_, isWhole ? "muted" : "warning");
                selected_->setText((isWhole ? "" : "Not of all rows: ") + text);
                selected_->setToolTip(plainTip(text));
            });
        },
        [this](const QString& why) { selected_->setText(capitalised(why)); });
}

void RowsPane::copy(bool withNames) {
    if (grid->selection().isEmpty())
        return;
    copyJob_.start(
        [view = table.view(), cells = grid->selection(), withNames](const LatestJob::Ticket& ticket) {
            ticket.deliver([text = textForClipboard(view, cells, withNames)] {
                QApplication::clipboard()->setText(text);
            });
        },
        [this](const QString& why) { selected_->setText(capitalised(why)); });
}

void RowsPane::showMenu(QPoint cell, QPoint globalPosition) {
    const auto column = static_cast<size_t>(cell.x());
    const Field& field = table.view().schema()[column];
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (cell.y() >= 0)
        menu->addActions(copyActions_);
    addMenuHeading(menu, "In this view");
    menu->addAction("Sort &Ascending", this, [this, name = field.name] { table.sortBy(name, false); });
    menu->addAction("Sort &Descending", this, [this, name = field.name] { table.sortBy(name, true); });
    for (const bool hides : cell.y() < 0 ? QList<bool>() : QList{false, true}) {
        const ColumnPtr value = table.view().page(cell.y(), 1, {&column, 1}).columns[column];
        menu->addAction(
            hides ? "&Hide This Value" : "&Show Only This Value", this,
            [this, condition = hasValue(field, value, 0, hides)] { table.addCondition(condition); });
    }
    emit menuOpening(menu, cell);
    menu->popup(globalPosition);
}

void RowsPane::resizeEvent(QResizeEvent* event) {
    QFrame::resizeEvent(event);
    placeSummary();
}

void RowsPane::placeSummary() {
    const int taken = tabs_->sizeHint().width() + (title_->isHidden() ? 0 : title_->sizeHint().width()) +
                      tools_->sizeHint().width() + 5 * headerGrid_->horizontalSpacing();
    headerGrid_->removeWidget(summary_);
    if (taken + summary_->sizeHint().width() <= width())
        headerGrid_->addWidget(summary_, 0, 2);
    else
        headerGrid_->addWidget(summary_, 1, 0, 1, 4);
}

}
