#include "app/editor/diagnosis/diagnosis_pane.h"

#include "analysis/absent_keys.h"
#include "analysis/diagnosis_words.h"
#include "app/editor/forms/file_dialogs.h"
#include "app/editor/forms/flow_dialogs.h"
#include "app/editor/model/wording.h"

#include <QFileInfo>
#include <QInputDialog>

namespace rowflow {

DiagnosisPane::DiagnosisPane(Workspace& workspace)
    : workspace_(workspace), header_(makeHeader()), suggestions_(new SuggestionBar(workspace)) {
    setRole(this, "surface");
    setFocusProxy(view_);
    message_->setAlignment(Qt::AlignCenter);
    message_->setMargin(24);
    auto* column = makeLayout<QVBoxLayout>(this);
    for (QWidget* part : std::initializer_list<QWidget*>{header_, notes_, suggestions_})
        column->addWidget(part);
    column->addWidget(view_, 1);
    column->addWidget(message_, 1);
    // A long list of notes must not keep the canvas from growing.
    setMinimumHeight(1);
    follow(true);

    poller_.setInterval(100);
    connect(&poller_, &QTimer::timeout, this, &DiagnosisPane::showProgress);
    connect(&workspace.flow, &OpenFlow::logicChanged, this, [this] { follow(false); });
    connect(&workspace.flow, &OpenFlow::replaced, this, [this] { explain({}); });
    connect(&workspace, &Workspace::refreshed, this, &DiagnosisPane::refresh);
    connect(view_, &DiagnosisView::exportWanted, this, &DiagnosisPane::chooseExport);
    connect(view_, &DiagnosisView::applyWanted, this, [this](const Fix& fix, const QString& title) {
        setKeys(workspace_.flow, node_, fix.keys, title);
        emit said("The keys are changed, and " + toQt(rateOf(fix.forecast)) +
                  " should match. Ctrl+Z undoes it.");
    });
    connect(suggestions_, &SuggestionBar::chosen, this, [this](const std::string& node, const Json& keys) {
        setKeys(workspace_.flow, node, keys, "set the keys");
    });
}

DiagnosisPane::~DiagnosisPane() {
    *closed_ = true;
}

QWidget* DiagnosisPane::makeHeader() {
    title_->setMaximumWidth(240);
    allow_ = linkButton("Allow requests…", [this] { askForRequests(); });
    again_ = linkButton({}, [this] { poller_.isActive() ? job_.stop() : start(0); });
    QFrame* header = styledFrame("heading");
    auto* row = makeLayout<QHBoxLayout>(header, {12, 4, 12, 4}, 12);
    row->addWidget(title_);
    row->addWidget(headline_, 1);
    row->addWidget(allow_);
    row->addWidget(again_);
    return header;
}

void DiagnosisPane::explain(const std::string& node) {
    const bool isOther = node != node_;
    node_ = node;
    if (isOther)
        showOnly({});
    follow(isOther);
}

void DiagnosisPane::showEvent(QShowEvent*) {
    // Later, since whoever opens the pane may be about to name another node.
    QTimer::singleShot(0, this, [this] { follow(false); });
}

void DiagnosisPane::follow(bool isForced) {
    const OpenFlow& flow = workspace_.flow;
    const NodeEntry* node = flow.document().findNode(node_);
    const bool exists = node && matchesKeys(*node, flow.registry);
    if (!isForced && exists && diagnosed_ && wasTrusted_ == flow.isTrusted() &&
        sameLogic(*diagnosed_, flowUpTo(flow.document(), node_)))
        return;
    job_.drop();
    poller_.stop();
    diagnosed_.reset();
    diagnosis_.reset();
    view_->setEnabled(false);
    header_->setVisible(exists);
    if (!exists)
        showOnly("Click the match rate on a Lookup or Join, or select one and press F8, to see why its rows "
                 "miss.");
    else if (isVisible())
        start(0);
}

void DiagnosisPane::start(uint64_t requests) {
    constexpr size_t absentKeysShown = 100;
    diagnosed_ = flowUpTo(workspace_.flow.document(), node_);
    wasTrusted_ = workspace_.flow.isTrusted();
    diagnosis_.reset();
    title_->setText(toQt(diagnosed_->findNode(node_)->shownName()));
    headline_->setText("Reading both sides…");
    again_->setText("Stop");
    allow_->hide();
    view_->setEnabled(false);
    suggestions_->showSuggestions(node_, {});
    poller_.start();
    job_.start(
        [this, flow = workspace_.flowToShow(&*diagnosed_), node = node_, requests,
         registry = &workspace_.flow.registry,
         environment = workspace_.runEnvironment()](const LatestJob::Ticket& ticket) {
            const auto result = std::make_shared<const Diagnosis>(diagnose(
                flow, node, *registry, environment,
                {.absentKeys = absentKeysShown, .requests = requests, .execute = ticket.executor()}));
            ticket.deliver([this, result] { finish(result); });
        },
        [this](const QString& message) {
            finish(std::make_shared<const Diagnosis>(
                Diagnosis{message.isEmpty() ? RunStatus::Cancelled : RunStatus::Failed,
                          {{.message = message.toStdString()}}}));
        });
}

void DiagnosisPane::showProgress() {
    const std::optional<RunProgress> progress = job_.progress();
    if (const std::optional<double> done = progress ? progress->fraction : std::nullopt)
        headline_->setText(*done < 1 ? QString("Reading… %1%").arg(qRound(*done * 100)) : "Trying fixes…");
}

void DiagnosisPane::showOnly(const QString& message) {
    notes_->hide();
    suggestions_->hide();
    view_->hide();
    view_->showDiagnosis(std::make_shared<const Diagnosis>());
    message_->setText(message);
    message_->show();
}

void DiagnosisPane::finish(const std::shared_ptr<const Diagnosis>& diagnosis) {
    poller_.stop();
    diagnosis_ = diagnosis;
    again_->setText("Diagnose again");
    allow_->setVisible(diagnosis->needsRequests);
    if (diagnosis->status != RunStatus::Succeeded) {
        headline_->setText(diagnosis->status == RunStatus::Cancelled ? "Stopped."
                                                                     : "It cannot be diagnosed yet.");
        return showOnly(diagnosis->status == RunStatus::Cancelled ? ""
                                                                  : toQt(diagnosis->problems.front().text()));
    }
    headline_->setText(
        toQt(headlineOf(*diagnosis)) +
        (diagnosis->requests > 0 ? " It made " + counted(diagnosis->requests, "request") + '.' : ""));
    constexpr int mostNotes = 4;
    const QStringList notes = toQtList(diagnosis->notes);
    showText(notes_, notes.mid(0, mostNotes).join('\n') + (notes.size() > mostNotes ? " …" : ""));
    notes_->setToolTip(plainTip(notes.join('\n')));
    suggestions_->showSuggestions(node_, diagnosis->suggestions);
    view_->showDiagnosis(diagnosis);
    view_->setEnabled(true);
    view_->show();
    message_->hide();
}

void DiagnosisPane::askForRequests() {
    auto* dialog = new QInputDialog(window());
    dialog->setWindowTitle("Allow requests");
    dialog->setLabelText("The most requests for keys that this diagnosis may make.\n"
                         "A node that reads an API is also read in full.");
    dialog->setIntRange(1, 10'000'000);
    dialog->setIntValue(100);
    dialog->setOkButtonText("Allow");
    openDialog(dialog, [this, dialog] { start(dialog->intValue()); });
}

void DiagnosisPane::chooseExport() {
    chooseFileToSave(
        window(), "Export the absent keys", pathText(workspace_.flow.folder() / "absent-keys.csv"),
        {"CSV files (*.csv)", "JSON files (*.json)"}, [this](const QString& path) { exportTo(path); });
}

void DiagnosisPane::exportTo(const QString& path) {
    if (!diagnosis_)
        return;
    emit said("Writing the absent keys…");
    exportJob_.start(
        [this, keys = diagnosis_->absent, path, closed = closed_](const LatestJob::Ticket& ticket) {
            try {
                keys->write(path.toStdString(), RunOptions::defaultTuning(), *closed);
            } catch (const Stopped&) {
                return;
            }
            ticket.deliver([this, path, count = keys->size()] {
                emit said("Wrote " + counted(count, "absent key") + " to " + QFileInfo(path).fileName() +
                          '.');
            });
        },
        [this](const QString& message) { showMessage(window(), "The keys were not exported", message); });
}

}
