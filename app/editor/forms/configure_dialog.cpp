#include "app/editor/forms/configure_dialog.h"

#include "app/editor/forms/connections_dialog.h"
#include "app/editor/forms/discard_guard.h"
#include "app/editor/forms/form_page.h"
#include "app/editor/forms/list_field.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/inner_types.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/disabled_nodes.h"

#include <QSplitter>

namespace rowflow {
namespace {

/// While the settings are incomplete, the node's input stands in for its output, to be read as they are
/// typed.
void findDialogRows(const NodeQuestion& question, const Plan& plan, const NodeFacts& facts,
                    const std::optional<PortEnd>& port, const LatestJob::Ticket& ticket,
                    const std::function<void(const ShownRowsPtr&)>& show) {
    std::optional<PortName> tap = port ? outputAt(question.flow, *port) : std::nullopt;
    const bool standsIn = facts.problem && !(port && port->isInput);
    if (standsIn) {
        const NodeShape shape =
            shapeOf(question.flow, *question.registry, *question.flow.findNode(question.node));
        const ShownPort* input = shape.mainPort(true);
        tap = input ? outputAt(question.flow, {{question.node, input->name}, true}) : std::nullopt;
    }
    tap = tap ? enabledSourceOf(question.flow, *question.registry, *tap) : std::nullopt;
    const auto showMarked = [&](const ShownRowsPtr& found) {
        const auto rows = std::make_shared<ShownRows>(*found);
        if (facts.problem)
            rows->findings = {*facts.problem};
        if (standsIn && rows->store)
            rows->caption = "The input, until the settings are complete";
        show(rows);
    };
    showMarked(tap ? rowsAt(plan, *tap, ticket, showMarked) : noRows("There are no rows to show."));
}

}

ConfigureDialog::ConfigureDialog(Workspace& workspace, const std::string& node, const std::string& setting,
                                 QWidget* parent)
    : QDialog(parent), workspace_(workspace), context_(workspace.flow),
      type_(typeOfNode(context_.flow, *context_.flow.findNode(node), context_.registry)),
      name_(new QLineEdit), refusal_(wrappedLabel({}, "error")),
      preview_(new RowsPane(workspace.flow.registry)), suggestions_(new SuggestionBar(workspace)) {
    context_.owner = node;
    context_.editConnections = [this](const auto& id, const auto& chosen) { editConnections(id, chosen); };
    context_.environment = [this] { return workspace_.previewEnvironment(); };
    if (type_) {
        context_.firstInput = type_->inputs.empty() ? "" : type_->inputs.front().name;
        context_.fileExtensions = type_->fileExtensions;
    }
    form_ = new RecordField(type_ ? type_->settings : Settings(), this->node().config, context_);
    scroll_ = formPage(form_);
    scroll_->setMinimumWidth(440);

    auto* halves = new QSplitter;
    halves->setHandleWidth(1);
    halves->setChildrenCollapsible(false);
    halves->addWidget(scroll_);
    halves->addWidget(suggestions_->above(preview_));
    auto* layout = makeLayout<QVBoxLayout>(this);
    layout->addLayout(makeHeader());
    layout->addWidget(styledFrame("rule"));
    layout->addWidget(halves, 1);
    addFooter(this, "Apply", refusal_);
    askBeforeDiscarding(this, [this, name = name_->text()] {
        return context_.flow != workspace_.flow.document() || name_->text() != name ||
               !context_.typedSecrets.empty();
    });
    setWindowTitle("Configure " + name_->text());
    resizeWithinParent(this, {1180, 720});
    halves->setSizes({width() * 53 / 100, width() * 47 / 100});

    pause_.setSingleShot(true);
    pause_.setInterval(30);
    connect(&pause_, &QTimer::timeout, this, [this] { analyse(); });
    connect(form_, &SettingField::edited, this, &ConfigureDialog::takeEdit);
    connect(preview_, &RowsPane::portChosen, this, [this] { analyse(); });
    connect(preview_, &RowsPane::allRowsWanted, this, [this] { analyse(true); });
    preview_->findings->apply = [this](const Remedy& remedy) { applyRemedy(remedy); };
    connect(suggestions_, &SuggestionBar::chosen, this, [this](const std::string&, const Json& keys) {
        if (auto* list = dynamic_cast<ListField*>(form_->find("keys")))
            list->setItems(keys.items());
    });
    showPorts();
    analyse();
    form_->find(setting)->focus();
}

/// The fields refer to the context, which goes before this widget's children do.
ConfigureDialog::~ConfigureDialog() {
    delete form_;
}

QLayout* ConfigureDialog::makeHeader() {
    name_->setText(toQt(node().shownName()));
    name_->setAccessibleName("Name");
    name_->setToolTip("The node's name");

    setRole(name_, "title");
    QLabel* summary = helpLabel(type_ ? type_->summary
                                      : "This Rowflow has no node of the type `" + node().type +
                                            "`. Its settings are kept as they are.");
    summary->setIndent(3);
    auto* words = makeLayout<QVBoxLayout>(nullptr);
    words->addWidget(name_);
    words->addWidget(summary);
    auto* header = makeLayout<QHBoxLayout>(nullptr, {20, 12, 20, 12}, 10);
    header->addWidget(iconLabel(nodeIcon(type_), 38));
    header->addLayout(words, 1);
    return header;
}

void ConfigureDialog::takeEdit() {
    context_.flow.edges = workspace_.flow.document().edges;
    node().config = workspace_.flow.document().findNode(context_.owner)->config;
    FlowEdit(context_.flow, context_.registry)
        .configure(context_.owner, Json::object(form_->value().members()));
    context_.facts.problem.reset();
    job_.drop();
    showPorts();
    pause_.start();
}

void ConfigureDialog::showPorts() {
    preview_->showPorts(context_.owner, shapeOf(context_.flow, context_.registry, node()), preview_->port());
}

void ConfigureDialog::analyse(bool asksServers) {
    FlowDocument flow = workspace_.flowToShow(&context_.flow);
    flow.findNode(context_.owner)->isDisabled = false;
    Environment environment = workspace_.previewEnvironment(context_.typedSecrets, asksServers);
    environment.surveysFiles = true;
    preview_->expectRows();
    suggestions_->suggestFor(context_.flow, context_.owner, context_.typedSecrets);
    job_.start(
        [this, port = preview_->port(), known = context_.facts,
         question = NodeQuestion{flow, context_.owner, &context_.registry, environment}](
            const LatestJob::Ticket& ticket) {
            Plan plan = bindFirstStage(question.flow, *question.registry, question.environment);
            bindStagesUpTo(plan, question.node);
            const NodeFacts facts = learnAbout(question, plan, known, ticket);
            ticket.deliver([this, facts] {
                context_.facts = facts;
                emit context_.changed();
            });
            findDialogRows(question, plan, facts, port, ticket, [&](const ShownRowsPtr& rows) {
                ticket.deliver([this, rows] { preview_->showRows(rows); });
            });
        },
        [this](const QString& message) { preview_->showRows(noRows(message)); });
}

void ConfigureDialog::applyRemedy(const Remedy& remedy) {
    if (remedy.node != context_.owner) {
        // Another node's setting has its own form, which would open behind this one.
        if (remedy.value.isNull())
            return showText(refusal_, "That is a setting of " +
                                          toQt(context_.flow.findNode(remedy.node)->shownName()) +
                                          ". Apply this first.");
        FlowEdit(context_.flow, context_.registry).set(remedy.node, remedy.setting, remedy.value);
        return takeEdit();
    }
    if (!remedy.value.isNull())
        form_->setPart(remedy.setting, remedy.value);
    form_->find(remedy.setting)->focus();
}

void ConfigureDialog::editConnections(const std::string& id,
                                      const std::function<void(const std::string&)>& chosen) {
    auto* dialog = new ConnectionsDialog(workspace_, context_.flow, id, this);
    openDialog(dialog, [this, dialog, chosen] {
        context_.flow = dialog->flow();
        chosen(dialog->current());
        takeEdit();
    });
}

void ConfigureDialog::accept() {
    const std::string& id = context_.owner;
    const std::string name = name_->text().simplified().toStdString();
    try {
        FlowEdit(context_.flow, context_.registry).rename(id, name);
    } catch (const Error& error) {
        showText(refusal_, toQt(error.what()));
        return name_->setFocus();
    }
    workspace_.keepSecrets(context_.typedSecrets);
    workspace_.flow.edit("configure " + toQt(node().shownName()),
                         [&](FlowEdit& edit) { edit.flow = context_.flow; });
    QDialog::accept();
}

}
