#include "app/editor/forms/lookup_server_dialog.h"

#include "app/editor/forms/discard_guard.h"
#include "app/editor/forms/form_page.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"
#include "runtime/run/result_cache.h"

namespace rowflow {
namespace {

constexpr const char* invitation =
    "Connect to see the server's lookups.\nWithout an address, the flow uses none.";

}

LookupServerDialog::LookupServerDialog(Workspace& workspace, const FlowDocument& flow, QWidget* parent)
    : QDialog(parent), workspace_(workspace), context_(workspace.flow) {
    context_.flow = flow;
    context_.owner = "lookups";
    setWindowTitle("Lookup server");
    resizeWithinParent(this, {1000, 560});
    form_ = new RecordField(context_.registry.lookupServer.settings, flow.lookupServer, context_);

    QFrame* side = styledFrame("surface");
    side->setFixedWidth(200);
    setRole(names_, "side");
    names_->setAccessibleName("Lookups of the server");
    auto* column = makeLayout<QVBoxLayout>(side, {12, 16, 12, 12}, 8);
    column->addWidget(pushButton("&Connect", [this] { connectToServer(); }));
    column->addWidget(names_, 1);
    auto* parts = makeLayout<QHBoxLayout>(nullptr);
    parts->addWidget(formPage(form_), 1);
    parts->addWidget(side);
    parts->addWidget(preview_, 1);
    makeLayout<QVBoxLayout>(this)->addLayout(parts, 1);
    addFooter(this, "Apply");
    askBeforeDiscarding(this, [this, given = form_->value()] {
        return form_->value() != given || !context_.typedSecrets.empty();
    });

    connect(form_, &SettingField::edited, this, [this] { forget(invitation); });
    connect(names_, &QListWidget::currentTextChanged, this, [this](const QString& name) {
        asked_.name = name.toStdString();
        if (!name.isEmpty())
            preview_->load(asked_);
    });
    forget(invitation);
    form_->focus();
}

/// The fields refer to the context, which goes before this widget's children do.
LookupServerDialog::~LookupServerDialog() {
    names_->disconnect(this);
    delete form_;
}

Json LookupServerDialog::settings() const {
    return form_->value().has("url") ? form_->value() : Json::object();
}

void LookupServerDialog::forget(const QString& why) {
    job_.drop();
    names_->clear();
    preview_->say(why);
}

void LookupServerDialog::connectToServer() {
    if (settings().members().empty())
        return forget("Give the server's address first.");
    forget("Connecting…");
    asked_ = {{.parameters = context_.flow.parameters, .lookupServer = settings()},
              {},
              &context_.registry,
              workspace_.runEnvironment(context_.typedSecrets)};
    // Each click asks anew, and the previews that follow share its answer.
    asked_.environment.resultCache = std::make_shared<ResultCache>();
    job_.start(
        [this, question = asked_](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, names = lookupNamesOf(question)] {
                preview_->say("The tier has no lookups.");
                for (const std::string& name : names)
                    new QListWidgetItem(icon("named"), toQt(name), names_);
                names_->setCurrentRow(0);
            });
        },
        [this](const QString& why) { preview_->say(capitalised(why)); });
}

void LookupServerDialog::accept() {
    workspace_.keepSecrets(context_.secretsUsedIn(settings()));
    QDialog::accept();
}

}
