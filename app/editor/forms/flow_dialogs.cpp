#include "app/editor/forms/flow_dialogs.h"

#include "app/editor/forms/connections_dialog.h"
#include "app/editor/forms/discard_guard.h"
#include "app/editor/forms/form_page.h"
#include "app/editor/forms/lookups_dialog.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/outside_reach.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/rewrite_options.h"

#include <QFormLayout>

namespace rowflow {
namespace {

/// A small dialog with an icon, a headline and a text. Gives the column under the text.
QBoxLayout* startNotice(QDialog* dialog, const QString& iconName, const QString& headline,
                        const QString& detail) {
    dialog->setWindowTitle("Rowflow");
    auto* column = makeLayout<QVBoxLayout>(nullptr, {}, 8);
    column->addWidget(wrappedLabel(headline, "strong"));
    QLabel* text = wrappedLabel(detail);
    text->setTextInteractionFlags(Qt::TextSelectableByMouse);
    text->setFixedWidth(440);
    column->addWidget(text);
    auto* row = makeLayout<QHBoxLayout>(nullptr, {20, 20, 20, 20}, 14);
    row->addWidget(iconLabel(icon(iconName, &Theme::warning), 32), 0, Qt::AlignTop);
    row->addLayout(column, 1);
    auto* layout = makeLayout<QVBoxLayout>(dialog);
    layout->addLayout(row);
    layout->setSizeConstraint(QLayout::SetFixedSize);
    return column;
}

QAbstractButton* buttonOf(const QDialog* dialog, QDialogButtonBox::ButtonRole role) {
    const auto* box = dialog->findChild<QDialogButtonBox*>();
    const QList<QAbstractButton*> buttons = box->buttons();
    return *std::ranges::find(buttons, role,
                              [&](QAbstractButton* button) { return box->buttonRole(button); });
}

}

void editConnections(Workspace& workspace, QWidget* parent) {
    auto* dialog = new ConnectionsDialog(workspace, workspace.flow.document(), {}, parent);
    openDialog(dialog, [&workspace, dialog] {
        workspace.flow.edit("edit connections", [&](FlowEdit& edit) { edit.flow = dialog->flow(); });
    });
}

void editLookups(Workspace& workspace, QWidget* parent) {
    auto* dialog = new LookupsDialog(workspace, parent);
    openDialog(dialog, [&workspace, dialog] {
        workspace.flow.edit("edit named lookups", [&](FlowEdit& edit) { edit.flow = dialog->flow(); });
    });
}

void editFlowSettings(Workspace& workspace, QWidget* parent) {
    const Settings settings{
        {.key = "description", .label = "Description", .help = "What the flow is for."},
        {.key = "parameters",
         .kind = SettingKind::Map,
         .label = "Parameters",
         .help = "A setting uses one as `${param:NAME}`, and an expression as `PARAM('NAME')`. Run asks for "
                 "those without a default; `flowrun -p NAME=VALUE` gives other values.",
         .parts = {{.kind = SettingKind::Scalar, .label = "Default"}}},
        {.key = "rewrites",
         .kind = SettingKind::Record,
         .label = "Rewrites",
         .help = "How the planner may change the work. None of it changes a result.",
         .advanced = true,
         .parts = rewriteSettings()}};
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle("Description and parameters");
    dialog->resize(560, 420);
    auto* context = new FormContext(workspace.flow);
    const FlowDocument& flow = workspace.flow.document();
    Json values = Json::object({{"description", flow.description}, {"parameters", flow.parameters}});
    if (!flow.rewrites.members().empty())
        values.set("rewrites", flow.rewrites);
    auto* form = new RecordField(settings, values, *context);
    context->setParent(form);
    makeLayout<QVBoxLayout>(dialog)->addWidget(formPage(form), 1);
    addFooter(dialog, "Apply");
    askBeforeDiscarding(dialog, [form, given = form->value()] { return form->value() != given; });
    form->focus();
    openDialog(dialog, [&workspace, form] {
        workspace.flow.edit("edit parameters", [&](FlowEdit& edit) {
            edit.flow.description = form->value()["description"].text();
            edit.flow.parameters = Json::object(form->value()["parameters"].members());
            edit.flow.rewrites = Json::object(form->value()["rewrites"].members());
        });
    });
}

void askForSecrets(Workspace& workspace, QWidget* parent, const std::function<void()>& entered) {
    auto* dialog = new QDialog(parent);
    QBoxLayout* column =
        startNotice(dialog, "shield", "This flow needs a password",
                    "It goes to the system keychain. Without one, it is kept until Rowflow closes.");
    std::map<std::string, QLineEdit*> lines;
    for (const std::string& name : workspace.missingSecrets()) {
        QLineEdit* line = lines[name] = new QLineEdit;
        line->setEchoMode(QLineEdit::Password);
        line->setAccessibleName(toQt(name));
        column->addWidget(plainLabel(toQt(name), "muted"));
        column->addWidget(line);
    }
    addFooter(dialog, "Continue");
    if (!lines.empty())
        lines.begin()->second->setFocus();
    openDialog(dialog, [&workspace, lines, entered] {
        TypedSecrets secrets;
        for (const auto& [name, line] : lines) {
            if (!line->text().isEmpty())
                secrets[name] = line->text().toStdString();
        }
        workspace.keepSecrets(secrets);
        entered();
    });
}

void askForParameters(const Json& parameters, QWidget* parent, const std::function<void(Json)>& entered) {
    auto* dialog = new QDialog(parent);
    dialog->setWindowTitle("Parameters of this run");
    resizeWithinParent(dialog, {480, 110 + 40 * static_cast<int>(parameters.members().size())});
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    makeLayout<QVBoxLayout>(dialog)->addWidget(formPage(page), 1);
    addFooter(dialog, "Run");
    std::vector<std::pair<std::string, QLineEdit*>> lines;
    for (const auto& [name, value] : parameters.members()) {
        auto* line = new QLineEdit(toQt(value.text()));
        line->setAccessibleName(toQt(name));
        form->addRow(plainLabel(toQt(name)), line);
        lines.emplace_back(name, line);
    }
    const auto open =
        std::ranges::find_if(lines, [](const auto& each) { return each.second->text().isEmpty(); });
    if (!lines.empty())
        (open == lines.end() ? lines.front() : *open).second->setFocus();
    openDialog(dialog, [parameters, lines, entered] {
        Json values = parameters;
        for (const auto& [name, line] : lines) {
            // A box that was left empty does not stand for a value that must be given.
            if (!line->text().isEmpty() || !parameters[name].isNull())
                values.set(name, line->text().toStdString());
        }
        entered(std::move(values));
    });
}

void askForTrust(Workspace& workspace, QWidget* parent, const std::function<void()>& agreed) {
    auto* dialog = new QDialog(parent);
    QBoxLayout* column = startNotice(dialog, "shield", "Trust " + workspace.flow.title() + '?',
                                     "A flow can send what it reads to any server that it names. Once you "
                                     "trust it, its previews and runs use:");
    auto* list = new QListWidget;
    setRole(list, "framed");
    list->setWordWrap(true);
    for (const QString& item : reachOf(workspace.flow.document(), workspace.flow.registry).items)
        list->addItem(capitalised(item));
    list->setFixedSize(440, 130);
    column->addWidget(list);
    addFooter(dialog, "Trust this flow");
    buttonOf(dialog, QDialogButtonBox::RejectRole)->setFocus();
    openDialog(dialog, [&workspace, agreed] {
        workspace.flow.setTrusted(true);
        agreed();
    });
}

void showMessage(QWidget* parent, const QString& headline, const QString& detail,
                 const std::vector<Answer>& answers, const QString& iconName) {
    auto* dialog = new QDialog(parent);
    startNotice(dialog, iconName, headline, detail);
    addFooter(dialog, answers.empty() ? "Close" : answers.front().text);
    auto* buttons = dialog->findChild<QDialogButtonBox*>();
    if (answers.empty())
        delete buttonOf(dialog, QDialogButtonBox::RejectRole);
    for (size_t i = 1; i < answers.size(); ++i) {
        const auto choose = [dialog, chosen = answers[i].chosen] {
            dialog->reject();
            chosen();
        };
        buttons->addButton(pushButton(answers[i].text, choose), QDialogButtonBox::DestructiveRole);
    }
    buttonOf(dialog, QDialogButtonBox::AcceptRole)->setFocus();
    openDialog(dialog, answers.empty() ? Callback() : answers.front().chosen);
}

}
