#include "app/editor/forms/connections_dialog.h"

#include "app/editor/forms/form_page.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/entry_list.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

namespace rowflow {

ConnectionsDialog::ConnectionsDialog(Workspace& workspace, const FlowDocument& flow, const std::string& start,
                                     QWidget* parent)
    : QDialog(parent), workspace_(workspace), context_(workspace.flow), summary_(helpLabel({})),
      verdict_(wrappedLabel({})) {
    context_.flow = flow;
    setWindowTitle("Connections");
    resize(780, 560);
    pages_->addWidget(makeChoices());
    pages_->addWidget(makeDetails());
    auto* halves = makeLayout<QHBoxLayout>(nullptr);
    halves->addWidget(makeSide());
    halves->addWidget(pages_, 1);
    makeLayout<QVBoxLayout>(this)->addLayout(halves, 1);
    addFooter(this, "Apply");

    connect(list_, &QListWidget::currentRowChanged, this, &ConnectionsDialog::showConnection);
    connect(name_, &QLineEdit::editingFinished, this, &ConnectionsDialog::renameCurrent);
    const auto& known = flow.connections.members();
    list(flow.connections.has(start) || known.empty() ? start : known.front().key);
    (current().empty() ? pages_->currentWidget() : list_)->setFocus();
}

ConnectionsDialog::~ConnectionsDialog() {
    name_->disconnect(this);
    delete form_;
}

QWidget* ConnectionsDialog::makeSide() {
    QFrame* side = styledFrame("surface");
    side->setFixedWidth(220);
    setRole(list_, "side");
    list_->setAccessibleName("Connections");
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    remove_ = pushButton("&Remove", [this] { removeCurrent(); });
    auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 6);
    buttons->addWidget(pushButton("&New", [this] {
        list({});
        pages_->currentWidget()->setFocus();
    }));
    buttons->addWidget(remove_);
    auto* column = makeLayout<QVBoxLayout>(side, {12, 16, 12, 12}, 8);
    column->addWidget(plainLabel("Connections of this flow", "strong"));
    column->addWidget(list_, 1);
    column->addLayout(buttons);
    return side;
}

QWidget* ConnectionsDialog::makeChoices() {
    std::vector<ListEntry> entries;
    for (const ConnectionType& type : context_.registry.connectionTypes())
        entries.push_back({icon("connections", &Theme::accent), toQt(type.title), toQt(type.summary),
                           [this, &type] { add(type); }});
    auto* types = new EntryList;
    types->setEntries(std::move(entries));
    auto* page = new QWidget;
    page->setFocusProxy(types);
    auto* column = makeLayout<QVBoxLayout>(page, {20, 16, 20, 16}, 8);
    column->addWidget(plainLabel("What kind of connection?", "strong"));
    column->addWidget(types, 1);
    return page;
}

QWidget* ConnectionsDialog::makeDetails() {
    auto* form = new QWidget;
    formSlot_ = makeLayout<QVBoxLayout>(form, {}, 4);
    formSlot_->addWidget(plainLabel("Name", "strong"));
    formSlot_->addWidget(summary_);
    formSlot_->addWidget(name_);
    formSlot_->addSpacing(12);
    name_->setAccessibleName("Name");
    verdict_->setObjectName("verdict");
    auto* testRow = makeLayout<QHBoxLayout>(nullptr, {20, 8, 20, 12}, 12);
    testRow->addWidget(pushButton("&Test", [this] { test(); }), 0, Qt::AlignBottom);
    testRow->addWidget(verdict_, 1);
    auto* page = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(page);
    column->addWidget(formPage(form), 1);
    column->addLayout(testRow);
    return page;
}

void ConnectionsDialog::list(const std::string& selected) {
    {
        const QSignalBlocker onlyOnce(list_);
        list_->clear();
        for (const Json::Member& connection : context_.flow.connections.members()) {
            auto* item = new QListWidgetItem(icon("connections"), toQt(connection.key), list_);
            if (connection.key == selected)
                list_->setCurrentItem(item);
        }
    }
    showConnection();
}

void ConnectionsDialog::showConnection() {
    const QListWidgetItem* item = list_->currentItem();
    context_.owner = item ? item->text().toStdString() : "";
    pages_->setCurrentIndex(item ? 1 : 0);
    remove_->setEnabled(item);
    name_->setText(toQt(current()));
    say({}, "");
    delete std::exchange(form_, nullptr);
    if (!item)
        return;
    Json config = context_.flow.connections[current()];
    const std::string typeName = config["type"].text();
    config.remove("type");
    const ConnectionType* type = context_.registry.findConnectionType(typeName);
    summary_->setText(helpMarkup(type ? type->summary + " Nodes know it by this name."
                                      : "This Rowflow has no connection of the type `" + typeName + "`."));
    context_.fileExtensions = type ? type->fileExtensions : std::vector<std::string>();
    form_ = new RecordField(type ? type->settings : Settings(), config, context_);
    formSlot_->addWidget(form_);
    connect(form_, &SettingField::edited, this, [this, typeName] {
        Json edited = Json::object(form_->value().members());
        edited.members().insert(edited.members().begin(), {"type", typeName});
        context_.flow.connections.set(current(), edited);
        say({}, "");
    });
}

void ConnectionsDialog::add(const ConnectionType& type) {
    list(FlowEdit(context_.flow, context_.registry)
             .addConnection(type.type, Json::object({{"type", type.type}})));
    name_->setFocus();
    name_->selectAll();
}

void ConnectionsDialog::removeCurrent() {
    Json& connections = context_.flow.connections;
    connections.remove(current());
    list(connections.members().empty() ? "" : connections.members().front().key);
}

bool ConnectionsDialog::renameCurrent() {
    if (current().empty())
        return true;
    const std::string name = name_->text().trimmed().toStdString();
    try {
        FlowEdit(context_.flow, context_.registry).renameConnection(current(), name);
    } catch (const Error& error) {
        say(toQt(error.what()), "error");
        return false;
    }
    context_.owner = name;
    list_->currentItem()->setText(toQt(name));
    return true;
}

void ConnectionsDialog::say(const QString& text, const char* role) {
    job_.drop();
    setRole(verdict_, role);
    verdict_->setText(text);
}

void ConnectionsDialog::test() {
    say("Testing…", "muted");
    job_.start(
        [this, flow = context_.flow, id = current(), registry = &context_.registry,
         environment = workspace_.runEnvironment(context_.typedSecrets)](const LatestJob::Ticket& ticket) {
            ticket.deliver(
                [this, text = testConnection(flow, id, *registry, environment)] { say(text, "success"); });
        },
        [this](const QString& why) { say(capitalised(why), "error"); });
}

void ConnectionsDialog::accept() {
    if (!renameCurrent())
        return;
    const std::string kept = context_.flow.connections.compact();
    std::erase_if(context_.typedSecrets,
                  [&](const auto& secret) { return kept.find(secret.first) == std::string::npos; });
    workspace_.keepSecrets(context_.typedSecrets);
    QDialog::accept();
}

}
