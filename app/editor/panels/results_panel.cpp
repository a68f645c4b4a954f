#include "app/editor/panels/results_panel.h"

#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

#include <QHeaderView>

namespace rowflow {

ResultsPanel::ResultsPanel(Workspace& workspace, Previewer& previewer, const Runner& runner)
    : data(new DataPane(workspace, previewer)), diagnosis(new DiagnosisPane(workspace)),
      review(new ReviewPane(workspace, previewer)), flow_(workspace.flow), previewer_(previewer),
      runner_(runner), suggestions_(new SuggestionBar(workspace)) {
    addTab(suggestions_->above(data), "Data");
    problems_ = addTable("Problems", {"Node", "Setting", "Problem", ""}, "No problems.");
    problems_.tree->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    problems_.tree->header()->setSectionResizeMode(2, QHeaderView::Stretch);
    problems_.tree->header()->setStretchLastSection(false);
    problems_.tree->setWordWrap(true);
    figures_ = addTable("Run", {"Node", "Rows in", "Rows out", "Errors", "Matched", "Time", ""},
                        "Run the flow to see the rows and the time of each node.");
    figures_.tree->setUniformRowHeights(true);
    figures_.tree->setColumnWidth(0, 220);
    for (int column = 1; column < figures_.tree->columnCount(); ++column)
        figures_.tree->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    addTab(diagnosis, "Misses");
    setTabVisible(addTab(review, "Review"), false);

    connect(&previewer, &Previewer::started, this, &ResultsPanel::suggestKeys);
    connect(&previewer, &Previewer::filesChanged, diagnosis, &DiagnosisPane::refresh);
    connect(suggestions_, &SuggestionBar::chosen, this,
            [&workspace](const std::string& node, const Json& keys) {
                setKeys(workspace.flow, node, keys, "set the keys");
            });
    connect(&previewer, &Previewer::watchedChanged, this, &ResultsPanel::showWatched);
    connect(&flow_, &OpenFlow::logicChanged, this, &ResultsPanel::showWatched);
    data->rows->findings->apply = [this](const Remedy& remedy) { applyRemedy(remedy); };
    connect(&previewer, &Previewer::checked, this, &ResultsPanel::showFindings);
    connect(&runner, &Runner::changed, this, &ResultsPanel::showFindings);
    connect(&runner, &Runner::changed, this, &ResultsPanel::showFigures);

    const auto findingOf = [this](QTreeWidgetItem* item) {
        return findings_[problems_.tree->indexOfTopLevelItem(item)];
    };
    connect(problems_.tree, &QTreeWidget::itemClicked, this,
            [=, this](QTreeWidgetItem* item) { emit nodeChosen(findingOf(item).node); });
    connect(problems_.tree, &QTreeWidget::itemActivated, this, [=, this](QTreeWidgetItem* item) {
        const Finding finding = findingOf(item);
        emit settingChosen(finding.node, finding.setting);
    });
    connect(figures_.tree, &QTreeWidget::itemClicked, this, [this](QTreeWidgetItem* item) {
        emit nodeChosen(runner_.figures()[figures_.tree->indexOfTopLevelItem(item)].id);
    });
}

ResultsPanel::Table ResultsPanel::addTable(const QString& title, const QStringList& headings,
                                           const QString& whenEmpty) {
    const Table table{new QStackedWidget, new QTreeWidget};
    table.tree->setAccessibleName(title);
    table.tree->setRootIsDecorated(false);
    table.tree->setHeaderLabels(headings);
    QLabel* empty = plainLabel(whenEmpty, "muted");
    empty->setAlignment(Qt::AlignCenter);
    setRole(table.pages, "surface");
    table.pages->addWidget(empty);
    table.pages->addWidget(table.tree);
    table.pages->setFocusProxy(table.tree);
    addTab(table.pages, title);
    return table;
}

void ResultsPanel::focusTab(Tab tab) {
    if (isTabVisible(tab))
        setCurrentIndex(tab);
    currentWidget()->setFocus();
}

void ResultsPanel::showWatched() {
    const std::optional<PortEnd>& port = previewer_.watched();
    const NodeEntry* node = port ? flow_.document().findNode(port->name.node) : nullptr;
    data->rows->setTitle(node ? toQt(node->shownName()) : QString());
    data->rows->showPorts(node ? node->id : "",
                          node ? shapeOf(flow_.document(), flow_.registry, *node) : NodeShape(), port);
    review->offer(node ? node->id : "");
    if (!review->hasNode() && currentIndex() == Review)
        setCurrentIndex(Data);
    setTabVisible(Review, review->hasNode());
    if (node)
        previewer_.watch(data->rows->port());
}

void ResultsPanel::suggestKeys() {
    const std::optional<PortEnd>& port = previewer_.watched();
    suggestions_->suggestFor(flow_.document(), port ? port->name.node : "");
}

void ResultsPanel::showFindings() {
    std::vector<Finding> all = previewer_.findings();
    addFindings(all, runner_.findings());
    std::ranges::stable_sort(all, {}, &Finding::severity);
    if (all == findings_)
        return;
    findings_ = std::move(all);
    problems_.tree->clear();
    for (const Finding& finding : findings_) {
        const NodeEntry* node = flow_.document().findNode(finding.node);
        auto* item = new QTreeWidgetItem(
            {node ? toQt(node->shownName()) : "Flow", finding.settingLabel, finding.message});
        item->setIcon(0, iconOf(finding.severity));
        item->setToolTip(2, plainTip(finding.message));
        problems_.tree->addTopLevelItem(item);
        if (!finding.remedies.empty())
            problems_.tree->setItemWidget(item, 3, remedyButtons(finding, data->rows->findings->apply));
    }
    problems_.pages->setCurrentIndex(findings_.empty() ? 0 : 1);
    setTabText(Problems,
               findings_.empty() ? "Problems" : "Problems (" + groupedNumber(findings_.size()) + ')');
    emit findingsChanged();
}

void ResultsPanel::applyRemedy(const Remedy& remedy) {
    if (remedy.value.isNull())
        return emit settingChosen(remedy.node, remedy.setting);
    flow_.edit("set " + remedy.text,
               [&](FlowEdit& edit) { edit.set(remedy.node, remedy.setting, remedy.value); });
}

void ResultsPanel::showFigures() {
    const std::vector<NodeFigures>& nodes = runner_.figures();
    QTreeWidget& tree = *figures_.tree;
    if (tree.topLevelItemCount() != std::ssize(nodes))
        tree.clear();
    for (int row = 0; row < std::ssize(nodes); ++row) {
        const NodeFigures& node = nodes[row];
        QTreeWidgetItem* item =
            row < tree.topLevelItemCount() ? tree.topLevelItem(row) : new QTreeWidgetItem(&tree);
        const QStringList cells{toQt(node.name),
                                node.rowsIn ? groupedNumber(*node.rowsIn) : "",
                                groupedNumber(node.rowsOut),
                                node.errors > 0 ? groupedNumber(node.errors) : "",
                                node.matchRate ? toQt(percentText(*node.matchRate)) : "",
                                durationText(node.seconds.value_or(0))};
        for (int column = 0; column < cells.size(); ++column) {
            item->setText(column, cells[column]);
            item->setTextAlignment(column, (column > 0 ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
        }
        item->setText(static_cast<int>(cells.size()), toQt(node.summary));
        item->setToolTip(static_cast<int>(cells.size()),
                         node.summary.empty() ? "" : plainTip(toQt(node.summary)));
    }
    figures_.pages->setCurrentIndex(nodes.empty() ? 0 : 1);
}

}
