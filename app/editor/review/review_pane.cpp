#include "app/editor/review/review_pane.h"

#include "analysis/diagnosis.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "nodes/enrich/lookup/similar/decisions.h"
#include "runtime/plan/binder.h"

#include <QFileInfo>
#include <QShowEvent>

namespace rowflow {
namespace {

/// In full for an unsaved flow, whose folder the user has not chosen.
QString placeOfDecisions(const OpenFlow& flow, const QString& file) {
    if (flow.path().isEmpty())
        return file.isEmpty() ? pathText(flow.folder()) : file;
    return file.isEmpty() ? "a file beside the flow" : QFileInfo(file).fileName();
}

}

ReviewPane::ReviewPane(Workspace& workspace, Previewer& previewer)
    : workspace_(workspace), previewer_(previewer),
      cost_(new Banner("connections", {{"Get all rows", [this] { start(true); }}})), footer_(makeFooter()) {
    setRole(this, "surface");
    setFocusProxy(table);
    setMinimumHeight(1);
    message_->setAlignment(Qt::AlignCenter);
    auto* column = makeLayout<QVBoxLayout>(this);
    column->addWidget(makeHeader());
    column->addWidget(cost_);
    column->addWidget(table, 1);
    column->addWidget(message_, 1);
    column->addWidget(footer_);
    forgetList();

    connect(&previewer, &Previewer::started, this, [this] { start(false); });
    connect(&workspace.flow, &OpenFlow::replaced, this, [this] { node_.clear(), madeFiles_.clear(); });
    connect(slider, &QAbstractSlider::sliderMoved, this, &ReviewPane::showForecast);
    connect(slider, &QAbstractSlider::valueChanged, this, &ReviewPane::setMinConfidence);
}

QWidget* ReviewPane::makeHeader() {
    title_->setMaximumWidth(200);
    forecast_->setMinimumWidth(
        forecast_->fontMetrics().horizontalAdvance("Least confidence 0.00: 100.00% match"));
    QFrame* header = styledFrame("heading");
    auto* row = makeLayout<QHBoxLayout>(header, {12, 4, 12, 4}, 12);
    row->addWidget(title_);
    row->addWidget(headline_, 1);
    row->addWidget(slider);
    row->addWidget(forecast_);
    return header;
}

QWidget* ReviewPane::makeFooter() {
    QFrame* footer = styledFrame("heading");
    auto* row = makeLayout<QHBoxLayout>(footer, {12, 4, 12, 4}, 16);
    const auto add = [&](const QString& text, Qt::Key key, std::optional<bool> isMatch) {
        const Callback act = [this, isMatch] { decide(isMatch); };
        addCommand(this, text, {}, {key}, act, Qt::WidgetWithChildrenShortcut);
        row->addWidget(
            linkButton(text + " (" + QKeySequence(key).toString(QKeySequence::NativeText) + ')', act));
    };
    add("Accept", Qt::Key_Y, true);
    add("Reject", Qt::Key_N, false);
    add("Take back", Qt::Key_Backspace, std::nullopt);
    file_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    row->addWidget(file_, 1);
    return footer;
}

const ReviewsMatches* ReviewPane::review() const {
    return reviewOf(workspace_.flow.document().findNode(node_), workspace_.flow.registry);
}

void ReviewPane::offer(const std::string& node) {
    if (node == node_ || !reviewOf(workspace_.flow.document().findNode(node), workspace_.flow.registry))
        return;
    node_ = node;
    forgetList();
    start(false);
}

bool ReviewPane::event(QEvent* event) {
    const bool isKey = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
    if (!isKey || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Undo) || table->verdicts().empty() ||
        slider->hasFocus())
        return QFrame::event(event);
    if (event->type() == QEvent::KeyPress)
        takeBackLast();
    event->accept();
    return true;
}

void ReviewPane::takeBackLast() {
    std::erase_if(decided_, [this](const auto& pair) { return !table->verdicts().contains(pair); });
    if (!decided_.empty() && table->goTo(decided_.back()))
        decide(std::nullopt);
}

void ReviewPane::showEvent(QShowEvent* event) {
    // The window has only come back from being minimised.
    if (event->spontaneous())
        return;
    forgetList();
    start(false);
}

void ReviewPane::forgetList() {
    table->setVerdicts({});
    finish(std::make_shared<Doubts>(Doubts{"Scoring the keys…"}));
}

void ReviewPane::start(bool asksServers) {
    job_.drop();
    isBusy_ = isVisible() && hasNode();
    if (!isBusy_)
        return;
    const OpenFlow& flow = workspace_.flow;
    title_->setText(toQt(flow.document().findNode(node_)->shownName()));
    headline_->setText("Updating…");
    Environment environment = workspace_.previewEnvironment({}, asksServers);
    environment.surveysFiles = true;
    job_.start(
        [this, part = flowUpTo(workspace_.flowToShow(), node_), node = node_, registry = &flow.registry,
         environment, before = doubts_, verdicts = table->verdicts(), path = decisionsPath_,
         asksServers](const LatestJob::Ticket& ticket) {
            const auto doubts = std::make_shared<Doubts>(
                findDoubts(bindFirstStage(part, *registry, environment), node, ticket));
            if (!verdicts.empty() && doubts->decisionsPath == path)
                keepPlaces(doubts->pairs, before->pairs, verdicts);
            ticket.deliver([this, doubts, asksServers] {
                finish(doubts);
                if (asksServers)
                    previewer_.restart();
            });
        },
        [this](const QString& why) {
            finish(std::make_shared<Doubts>(Doubts{why.isEmpty() ? "Stopped." : capitalised(why)}));
        });
}

void ReviewPane::finish(const std::shared_ptr<const Doubts>& doubts) {
    isBusy_ = false;
    doubts_ = doubts;
    if (std::exchange(decisionsPath_, doubts->decisionsPath) != doubts->decisionsPath)
        table->setVerdicts({});
    table->showPairs(doubts);
    const bool isScored = doubts->obstacle.isEmpty();
    const bool hasPairs = isScored && !doubts->pairs.empty();
    headline_->setText(isScored ? counted(doubts->keysInDoubt, "key") + " in doubt, in " +
                                      counted(doubts->rowsInDoubt, "row")
                                : "");
    cost_->say(doubts->cost);
    message_->setText(isScored ? "No key is in doubt. Raise the least confidence to check weaker matches."
                               : doubts->obstacle);
    file_->setText("Decisions are saved at once in " +
                   placeOfDecisions(workspace_.flow, toQt(decisionsPath_)));
    file_->setToolTip(plainTip(toQt(decisionsPath_)));
    // The table stays, empty, so that it keeps the keyboard.
    table->setMaximumHeight(hasPairs ? QWIDGETSIZE_MAX : 0);
    message_->setVisible(!hasPairs);
    footer_->setVisible(hasPairs);
    slider->setVisible(isScored);
    forecast_->setVisible(isScored);
    slider->setCurve(doubts->matchedAt);
    if (const QSignalBlocker notAChoice(slider); !slider->isSliderDown())
        slider->setValue(qRound(doubts->minConfidence * 100));
    showForecast();
}

void ReviewPane::showForecast() {
    forecast_->setText(QString("Least confidence %1: %2 match")
                           .arg(slider->sliderPosition() / 100.0, 0, 'f', 2)
                           .arg(toQt(percentText(slider->matchRate()))));
}

void ReviewPane::setMinConfidence(int hundredths) {
    showForecast();
    workspace_.flow.edit(
        "set the least confidence",
        [&](FlowEdit& edit) { edit.set(node_, review()->minConfidenceSetting, hundredths / 100.0); },
        "least confidence of " + toQt(node_));
}

std::string ReviewPane::newDecisionsFile() {
    const OpenFlow& flow = workspace_.flow;
    // One that exists may be another flow's.
    const QString stem =
        flow.path().isEmpty() ? "decisions" : QFileInfo(flow.path()).baseName() + "-decisions";
    const auto fileOf = [&](const std::string& name) { return flow.folder() / (name + ".csv"); };
    const std::string name = freeName(stem.toStdString(), "-", [&](const std::string& own) {
        return QFileInfo::exists(pathText(fileOf(own)));
    });
    return pathFrom(flow.folder(), madeFiles_.try_emplace(node_, fileOf(name)).first->second);
}

void ReviewPane::decide(std::optional<bool> isMatch) {
    const DoubtfulPair* pair = table->currentPair();
    if (!pair || (!isMatch && !table->verdicts().contains(pair->texts)))
        return;
    const auto [key, candidate] = pair->texts;
    const std::string newFile = decisionsPath_.empty() ? newDecisionsFile() : "";
    const std::string path = newFile.empty() ? decisionsPath_ : (workspace_.flow.folder() / newFile).string();
    Verdicts verdicts = table->verdicts();
    try {
        // A key has one match.
        std::erase_if(verdicts, [&, &key = key](const auto& verdict) {
            const bool isReplaced = verdict.first == pair->texts ||
                                    (isMatch.value_or(false) && verdict.second && verdict.first.first == key);
            if (isReplaced)
                forgetDecision(path, key, verdict.first.second);
            return isReplaced;
        });
        if (isMatch) {
            recordDecision(path, {key, candidate, *isMatch});
            verdicts[pair->texts] = *isMatch;
            decided_.push_back(pair->texts);
        }
    } catch (const Error& error) {
        return showMessage(window(), "The decision was not saved", capitalised(error.what()));
    }
    decisionsPath_ = path;
    table->setVerdicts(std::move(verdicts));
    if (isMatch)
        table->advance();
    if (newFile.empty())
        return previewer_.restart();
    workspace_.flow.edit("keep decisions in a file",
                         [&](FlowEdit& edit) { edit.set(node_, review()->decisionsSetting, newFile); });
}

}
