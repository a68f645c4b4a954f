#include "app/editor/window/run_commands.h"

#include "app/editor/forms/flow_dialogs.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"

#include <QProgressBar>

namespace rowflow {

RunCommands::RunCommands(Workspace& workspace, Previewer& previewer, Runner& runner, QWidget* window)
    : workspace_(workspace), previewer_(previewer), runner_(runner), window_(window) {
    const auto runAll = [this] { runner_.run(); };
    run = addCommand(window, "&Run", "run", {Qt::CTRL | Qt::Key_Return, Qt::CTRL | Qt::Key_Enter},
                     [this, runAll] { whenReady(false, runAll); });
    runWithParameters =
        addCommand(window, "Run &with Parameters…", {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_Return},
                   [this, runAll] { whenReady(true, runAll); });
    getAllRows = addCommand(window, "Get &All Rows Here", {}, {Qt::Key_F7}, [this] {
        const Json parameters = workspace_.flowToShow().parameters;
        const auto ask = [this] { previewer_.askServers(); };
        if (std::ranges::any_of(parameters.members(),
                                [](const Json::Member& own) { return own.value.isNull(); }))
            whenReady(true, ask);
        else
            whenAllowed(ask);
    });
    stop = addCommand(window, "&Stop", "stop", {Qt::CTRL | Qt::Key_Period},
                      [this] { runner_.isRunning() ? runner_.stop() : previewer_.stop(); });
    refresh = addCommand(window, "Re&fresh All Rows", {}, {Qt::Key_F5}, [this] { workspace_.refresh(); });
    connect(&runner, &Runner::changed, this, &RunCommands::enableActions);
    connect(&previewer, &Previewer::started, this, &RunCommands::enableActions);
    connect(&previewer, &Previewer::rowsReady, this, &RunCommands::enableActions);
    enableActions();
}

void RunCommands::whenAllowed(const std::function<void()>& start) {
    if (!workspace_.flow.isTrusted())
        askForTrust(workspace_, window_, start);
    else if (!workspace_.missingSecrets().empty())
        askForSecrets(workspace_, window_, start);
    else
        start();
}

void RunCommands::whenReady(bool alwaysAsks, const std::function<void()>& start) {
    whenAllowed([this, alwaysAsks, start] {
        const auto hasNoDefault = [](const Json::Member& parameter) { return parameter.value.isNull(); };
        if (!alwaysAsks &&
            std::ranges::none_of(workspace_.flow.document().parameters.members(), hasNoDefault)) {
            workspace_.enterParameters({});
            return start();
        }
        askForParameters(workspace_.flowToShow().parameters, window_, [this, start](const Json& entered) {
            workspace_.enterParameters(entered);
            start();
        });
    });
}

void RunCommands::enableActions() {
    run->setEnabled(!runner_.isRunning() && !workspace_.flow.document().nodes.empty());
    runWithParameters->setEnabled(run->isEnabled() &&
                                  !workspace_.flow.document().parameters.members().empty());
    getAllRows->setEnabled(previewer_.watchedOutput().has_value());
    stop->setEnabled(runner_.isRunning() || previewer_.isBusy());
}

QWidget* RunCommands::makeButton() const {
    QPushButton* button = pushButton(
        {}, [this] { (runner_.isRunning() ? stop : run)->trigger(); }, "primary");
    button->setFocusPolicy(Qt::NoFocus);
    button->setMinimumWidth(92);
    const auto follow = [this, button] {
        const QAction* action = runner_.isRunning() ? stop : run;
        const QString iconName = action == stop ? "stop" : "run";
        button->setText(' ' + action->iconText());
        button->setToolTip(action->toolTip());
        button->setIcon(action->isEnabled() ? whiteIcon(iconName) : icon(iconName));
        button->setEnabled(action->isEnabled());
    };
    connect(run, &QAction::changed, button, follow);
    connect(stop, &QAction::changed, button, follow);
    follow();
    return button;
}

QWidget* RunCommands::makeStatus() const {
    auto* strip = new QWidget;
    auto* bar = new QProgressBar;
    bar->setTextVisible(false);
    bar->setFixedWidth(160);
    auto* label = new ElidedLabel("muted");
    auto* row = makeLayout<QHBoxLayout>(strip, {10, 2, 10, 2}, 10);
    row->addWidget(bar);
    row->addWidget(label, 1);
    bar->hide();
    connect(&runner_, &Runner::changed, strip, [this, bar, label] {
        const std::optional<RunStatus> outcome = runner_.outcome();
        bar->setVisible(runner_.isRunning());
        bar->setMaximum(runner_.fraction() ? 1000 : 0);
        bar->setValue(qRound(runner_.fraction().value_or(0) * 1000));
        label->setText(runner_.status());
        setRole(label, !outcome || outcome == RunStatus::Cancelled ? "muted"
                       : outcome == RunStatus::Succeeded           ? "success"
                                                                   : "error");
    });
    return strip;
}

}
