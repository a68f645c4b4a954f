#include "app/editor/forms/lookups_dialog.h"

#include "app/editor/forms/connections_dialog.h"
#include "app/editor/forms/entry_grid.h"
#include "app/editor/forms/form_page.h"
#include "app/editor/forms/lookup_server_dialog.h"
#include "app/editor/model/wording.h"

namespace rowflow {

LookupsDialog::LookupsDialog(Workspace& workspace, QWidget* parent)
    : EntriesDialog(workspace, workspace.flow.document(), subjectOf(workspace.flow.registry), parent) {
    resizeWithinParent(this, {1120, 680});
    context.ownerIsLookup = true;
    besideForm->addWidget(preview_, 4);
    underList->addSpacing(8);
    underList->addWidget(server_);
    underList->addWidget(pushButton("Lookup &server…", [this] { editServer(); }));
    showServer();
    context.editConnections = [this](const std::string& id, const auto& chosen) {
        auto* dialog = new ConnectionsDialog(this->workspace, context.flow, id, this);
        openDialog(dialog, [this, dialog, chosen] {
            context.flow = dialog->flow();
            chosen(dialog->current());
            entryChanged();
        });
    };
    pause_.setSingleShot(true);
    pause_.setInterval(150);
    connect(&pause_, &QTimer::timeout, this, &LookupsDialog::analyse);
    startAt({});
}

EntriesDialog::Subject LookupsDialog::subjectOf(const Registry& registry) {
    Subject subject{&FlowDocument::lookups,
                    "named lookup",
                    "named",
                    "Any expression can use it as `LOOKUP(key, 'name')`.",
                    {},
                    &FlowEdit::renameLookup};
    for (const LookupType& type : registry.lookupTypes())
        subject.kinds.push_back({type.type, type.title, type.summary, type.settings});
    return subject;
}

/// The usual field of a map has widgets for each entry, and a lookup may have thousands.
QWidget* LookupsDialog::makeOwnFields(Settings& settings) {
    const auto map = std::ranges::find(settings, SettingKind::Map, &Setting::kind);
    if (map == settings.end())
        return nullptr;
    const std::string key = map->key;
    const Json& given = entries()[current()][key];
    if (!given.isObject() && !given.isNull())
        return nullptr;
    settings.erase(map);
    return makeEntryGrid(given, [this, key](Json edited) {
        Json config = entries()[current()];
        config.set(key, std::move(edited));
        entries().set(current(), std::move(config));
        say({}, "");
        entryChanged();
    });
}

void LookupsDialog::entryChanged() {
    job_.drop();
    pause_.start();
}

void LookupsDialog::analyse() {
    if (current().empty())
        return preview_->say({});
    const LookupQuestion question{context.flow, current(), &context.registry, workspace.previewEnvironment()};
    preview_->load(question);
    job_.start(
        [this, question](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, facts = learnAboutLookup(question)] {
                context.facts = facts;
                emit context.changed();
            });
        },
        [this](const QString& why) { say(capitalised(why), "error"); });
}

void LookupsDialog::editServer() {
    auto* dialog = new LookupServerDialog(workspace, context.flow, this);
    openDialog(dialog, [this, dialog] {
        context.flow.lookupServer = dialog->settings();
        showServer();
    });
}

void LookupsDialog::showServer() {
    const QString url = toQt(context.flow.lookupServer["url"].text());
    server_->setText(url.isEmpty() ? "None from a server."
                                   : "More from " + url.section("//", -1).section('@', -1));
}

void LookupsDialog::accept() {
    for (const auto& [name, config] : entries().members()) {
        try {
            checkKeys(config["map"], {});
        } catch (const FlowError& error) {
            list(name);
            return say("The key " + toQt(error.what()), "error");
        }
    }
    EntriesDialog::accept();
}

}
