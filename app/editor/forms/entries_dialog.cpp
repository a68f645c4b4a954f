#include "app/editor/forms/entries_dialog.h"

#include "app/editor/forms/discard_guard.h"
#include "app/editor/forms/form_page.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/entry_list.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

namespace rowflow {

EntriesDialog::EntriesDialog(Workspace& workspace, const FlowDocument& flow, Subject subject, QWidget* parent)
    : QDialog(parent), workspace(workspace), context(workspace.flow), subject_(std::move(subject)),
      summary_(helpLabel({})), verdict_(wrappedLabel({})) {
    context.flow = flow;
    setWindowTitle(capitalised(subject_.noun) + 's');
    pages_->addWidget(makeChoices());
    pages_->addWidget(makeDetails());
    auto* halves = makeLayout<QHBoxLayout>(nullptr);
    halves->addWidget(makeSide());
    halves->addWidget(pages_, 1);
    makeLayout<QVBoxLayout>(this)->addLayout(halves, 1);
    addFooter(this, "Apply");
    askBeforeDiscarding(this, [this, flow] {
        return context.flow != flow || name_->text() != toQt(current()) || !context.typedSecrets.empty();
    });

    connect(list_, &QListWidget::currentRowChanged, this, &EntriesDialog::showEntry);
    connect(name_, &QLineEdit::editingFinished, this, &EntriesDialog::renameCurrent);
}

EntriesDialog::~EntriesDialog() {
    name_->disconnect(this);
    list_->disconnect(this);
    delete form_;
}

void EntriesDialog::startAt(const std::string& name) {
    list(entries().has(name) || entries().members().empty() ? name : entries().members().front().key);
    (current().empty() ? pages_->currentWidget() : list_)->setFocus();
}

QWidget* EntriesDialog::makeSide() {
    QFrame* side = styledFrame("surface");
    side->setFixedWidth(220);
    setRole(list_, "side");
    list_->setAccessibleName(windowTitle());
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    remove_ = pushButton("&Remove", [this] { removeCurrent(); });
    auto* buttons = makeLayout<QHBoxLayout>(nullptr, {}, 6);
    buttons->addWidget(pushButton("&New", [this] {
        list({});
        pages_->currentWidget()->setFocus();
    }));
    buttons->addWidget(remove_);
    underList = makeLayout<QVBoxLayout>(side, {12, 16, 12, 12}, 8);
    underList->addWidget(plainLabel(windowTitle() + " of this flow", "strong"));
    underList->addWidget(list_, 1);
    underList->addLayout(buttons);
    return side;
}

QWidget* EntriesDialog::makeChoices() {
    std::vector<ListEntry> choices;
    for (const Kind& kind : subject_.kinds)
        choices.push_back({icon(subject_.iconName, &Theme::accent), toQt(kind.title), toQt(kind.summary),
                           [this, &kind] { add(kind); }});
    auto* types = new EntryList;
    types->setEntries(std::move(choices));
    auto* page = new QWidget;
    page->setFocusProxy(types);
    auto* column = makeLayout<QVBoxLayout>(page, {20, 16, 20, 16}, 8);
    column->addWidget(plainLabel("What kind of " + subject_.noun + '?', "strong"));
    column->addWidget(types, 1);
    return page;
}

QWidget* EntriesDialog::makeDetails() {
    auto* form = new QWidget;
    formSlot_ = makeLayout<QVBoxLayout>(form, {}, 4);
    formSlot_->addWidget(plainLabel("Name", "strong"));
    formSlot_->addWidget(summary_);
    formSlot_->addWidget(name_);
    formSlot_->addSpacing(12);
    name_->setAccessibleName("Name");
    verdict_->setObjectName("verdict");
    underForm = makeLayout<QHBoxLayout>(nullptr, {20, 8, 20, 12}, 12);
    underForm->addWidget(verdict_, 1);
    auto* column = makeLayout<QVBoxLayout>(nullptr);
    column->addWidget(formPage(form), 1);
    column->addLayout(underForm);
    auto* page = new QWidget;
    besideForm = makeLayout<QHBoxLayout>(page);
    besideForm->addLayout(column, 5);
    return page;
}

void EntriesDialog::list(const std::string& selected) {
    {
        const QSignalBlocker onlyOnce(list_);
        list_->clear();
        for (const Json::Member& entry : entries().members()) {
            auto* item = new QListWidgetItem(icon(subject_.iconName), toQt(entry.key), list_);
            if (entry.key == selected)
                list_->setCurrentItem(item);
        }
    }
    showEntry();
}

void EntriesDialog::showEntry() {
    delete std::exchange(form_, nullptr);
    delete std::exchange(ownFields_, nullptr);
    const QListWidgetItem* item = list_->currentItem();
    context.owner = item ? item->text().toStdString() : "";
    context.facts = {};
    pages_->setCurrentIndex(item ? 1 : 0);
    remove_->setEnabled(item);
    name_->setText(toQt(current()));
    say({}, "");
    if (!item)
        return entryChanged();

    Json config = entries()[current()];
    const std::string type = config["type"].text();
    const auto known = std::ranges::find(subject_.kinds, type, &Kind::type);
    const bool isKnown = known != subject_.kinds.end();
    const Kind kind = isKnown ? *known : Kind();
    summary_->setText(helpMarkup(isKnown ? kind.summary + ' ' + subject_.nameHelp
                                         : fmt::format("This Rowflow has no {} of the type `{}`.",
                                                       subject_.noun.toStdString(), type)));
    context.fileExtensions = kind.fileExtensions;
    Settings settings = kind.settings;
    if ((ownFields_ = makeOwnFields(settings)))
        formSlot_->addWidget(ownFields_);
    std::vector<std::string> keptKeys{"type"};
    for (const Setting& setting : kind.settings) {
        if (std::ranges::count(settings, setting.key, &Setting::key) == 0)
            keptKeys.push_back(setting.key);
    }
    for (const std::string& key : keptKeys)
        config.remove(key);
    form_ = new RecordField(settings, config, context);
    formSlot_->addWidget(form_);
    connect(form_, &SettingField::edited, this, [this, keptKeys] { takeEdit(keptKeys); });
    entryChanged();
}

void EntriesDialog::takeEdit(const std::vector<std::string>& keptKeys) {
    Json edited = entries()[current()];
    std::erase_if(edited.members(),
                  [&](const Json::Member& member) { return std::ranges::count(keptKeys, member.key) == 0; });
    std::ranges::copy(form_->value().members(), std::back_inserter(edited.members()));
    entries().set(current(), std::move(edited));
    say({}, "");
    entryChanged();
}

void EntriesDialog::add(const Kind& kind) {
    const std::string name =
        freeName(kind.type, "", [this](const std::string& id) { return entries().has(id); });
    entries().set(name, Json::object({{"type", kind.type}}));
    list(name);
    name_->setFocus();
    name_->selectAll();
}

void EntriesDialog::removeCurrent() {
    entries().remove(current());
    list(entries().members().empty() ? "" : entries().members().front().key);
}

bool EntriesDialog::renameCurrent() {
    const std::string name = name_->text().trimmed().toStdString();
    if (current().empty() || name == current())
        return true;
    try {
        (FlowEdit(context.flow, context.registry).*subject_.rename)(current(), name);
    } catch (const Error& error) {
        say(toQt(error.what()), "error");
        return false;
    }
    context.owner = name;
    list_->currentItem()->setText(toQt(name));
    say({}, "");
    entryChanged();
    return true;
}

void EntriesDialog::say(const QString& text, const char* role) {
    setRole(verdict_, role);
    verdict_->setText(text);
}

void EntriesDialog::accept() {
    if (!renameCurrent())
        return;
    workspace.keepSecrets(context.secretsUsedIn(entries()));
    QDialog::accept();
}

}
