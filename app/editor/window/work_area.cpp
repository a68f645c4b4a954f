#include "app/editor/window/work_area.h"

#include "app/editor/forms/configure_dialog.h"
#include "app/editor/model/outside_reach.h"
#include "app/editor/model/wording.h"
#include "app/editor/panels/banner.h"

#include <QApplication>

namespace rowflow {

WorkArea::WorkArea(Workspace& workspace, Previewer& previewer, Runner& runner)
    : nodePalette(new NodePalette(workspace.flow)), canvas(new Canvas(workspace.flow)),
      commands(new CanvasCommands(*canvas, workspace)),
      results(new ResultsPanel(workspace, previewer, runner)), workspace_(workspace) {
    auto* right = new QSplitter(Qt::Vertical);
    right->addWidget(canvasWithBanners(previewer));
    right->addWidget(results);
    right->setCollapsible(0, false);
    right->setStretchFactor(0, 1);
    right->setStretchFactor(1, 1);
    right->setSizes({330, 380});
    right->setHandleWidth(1);
    addWidget(nodePalette);
    addWidget(right);
    setCollapsible(1, false);
    setStretchFactor(1, 1);
    setSizes({180, 1100});
    setHandleWidth(1);
    setFocusProxy(canvas);

    FlowScene* scene = &canvas->flowScene();
    connect(nodePalette, &NodePalette::chosen, commands, &CanvasCommands::addNextToSelection);
    connect(canvas, &Canvas::portPicked, &previewer, &Previewer::watch);
    connect(commands, &CanvasCommands::configureWanted, this,
            [this](const std::string& node) { configure(node, {}); });
    connect(commands, &CanvasCommands::diagnosisWanted, this, &WorkArea::explainMisses);
    connect(results, &QTabWidget::currentChanged, this, [this, scene](int tab) {
        const auto* item = tab == ResultsPanel::Misses ? scene->soleSelected<NodeItem>() : nullptr;
        if (item && matchesKeys(*workspace_.flow.document().findNode(item->id), workspace_.flow.registry))
            explainMisses(item->id);
    });
    connect(results->diagnosis, &DiagnosisPane::said, canvas, &Canvas::say);
    connect(results, &ResultsPanel::settingChosen, this, &WorkArea::configure);
    connect(results, &ResultsPanel::nodeChosen, canvas, &Canvas::goTo);
    connect(results, &ResultsPanel::findingsChanged, scene,
            [this, scene] { scene->showFindings(results->findings()); });
    connect(&previewer, &Previewer::checked, scene,
            [this, scene] { scene->showFindings(results->findings()); });
    connect(&previewer, &Previewer::started, scene,
            [&previewer, scene] { scene->showWatched(previewer.watched()); });
    const auto showFigures = [&runner, &previewer, scene] {
        scene->showFigures(runner.isRunning() ? runner.figures()
                                              : mergedFigures(previewer.figures(), runner.figures()));
    };
    connect(&runner, &Runner::changed, scene, showFigures);
    connect(&previewer, &Previewer::started, scene, showFigures);
    connect(&previewer, &Previewer::checked, scene, showFigures);
    connect(results->data->steps, &StepCommands::added, this,
            [this](const std::string& node, bool needsSettings) {
                if (needsSettings)
                    return configure(node, {});
                canvas->goTo(node);
                results->data->setFocus();
            });
    connect(&runner, &Runner::finished, this, [this, &runner] {
        if (runner.outcome() != RunStatus::Succeeded && !runner.findings().empty())
            results->setCurrentIndex(ResultsPanel::Problems);
    });
    connect(&workspace, &Workspace::keychainMissing, canvas, [this] {
        canvas->say("There is no keychain, so Rowflow will ask for the password each time it starts.");
    });
    connect(&workspace.flow, &OpenFlow::replaced, this, [this, &previewer] {
        previewer.watch(std::nullopt);
        // Later, since the canvas may not have its size yet.
        QTimer::singleShot(0, this, &WorkArea::showOpenedFlow);
    });
}

QWidget* WorkArea::canvasWithBanners(const Previewer& previewer) {
    auto* trust = new Banner("shield", {{"&Review…", [this] { askForTrust(workspace_, this, [] {}); }}});
    auto* secrets = new Banner("shield", {{"E&nter…", [this] { askForSecrets(workspace_, this, [] {}); }}});
    auto* area = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(area);
    column->addWidget(trust);
    column->addWidget(secrets);
    column->addWidget(canvas, 1);
    connect(&previewer, &Previewer::checked, this, [this, trust, secrets] {
        const OpenFlow& flow = workspace_.flow;
        const QStringList reach =
            flow.isTrusted() ? QStringList() : reachOf(flow.document(), flow.registry).items;
        trust->say(reach.isEmpty()
                       ? QString()
                       : "This flow wants to use " + reach.front().left(120) +
                             (reach.size() > 1 ? QString(" and %1 more").arg(reach.size() - 1) : "") +
                             ". None of that is used until you trust it.");
        const QStringList missing = toQtList(workspace_.missingSecrets());
        secrets->say(missing.isEmpty() ? QString()
                                       : "This flow needs a password that is not in the keychain: " +
                                             missing.join(", ") + '.');
    });
    return area;
}

void WorkArea::showOpenedFlow() {
    canvas->fitAll();
    results->setCurrentIndex(ResultsPanel::Data);
    const std::vector<NodeEntry>& nodes = workspace_.flow.document().nodes;
    if (!nodes.empty())
        canvas->flowScene().select({{nodes.front().id}});
}

void WorkArea::configure(const std::string& node, const std::string& setting) {
    if (!workspace_.flow.document().findNode(node))
        return;
    canvas->goTo(node);
    openDialog(new ConfigureDialog(workspace_, node, setting, this), {});
}

void WorkArea::explainMisses(const std::string& node) {
    results->diagnosis->explain(node);
    results->setCurrentIndex(ResultsPanel::Misses);
    auto* halves = qobject_cast<QSplitter*>(results->parentWidget());
    if (const int wanted = std::min(460, halves->height() * 2 / 3); results->height() < wanted) {
        halves->setSizes({halves->height() - wanted, wanted});
        canvas->goTo(node);
    }
}

void WorkArea::focusNextPane() {
    const QWidget* focused = QApplication::focusWidget();
    if (focused == canvas)
        results->setFocus(Qt::TabFocusReason);
    else if (results->isAncestorOf(focused))
        nodePalette->setFocus(Qt::TabFocusReason);
    else
        canvas->setFocus(Qt::TabFocusReason);
}

}
