#include "app/editor/forms/lookup_preview.h"

#include "app/editor/model/wording.h"

namespace rowflow {

LookupPreview::LookupPreview(const Registry& registry) : pane_(new RowsPane(registry)) {
    QFrame* heading = styledFrame("heading");
    makeLayout<QHBoxLayout>(heading, {12, 8, 12, 8})->addWidget(summary_, 1);
    auto* column = makeLayout<QVBoxLayout>(this);
    column->addWidget(heading);
    column->addWidget(pane_, 1);
    setMinimumWidth(300);
}

void LookupPreview::load(LookupQuestion question) {
    summary_->setText("Loading…");
    job_.start(
        [this, question = std::move(question)](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, rows = entriesOfLookup(question, ticket)] { showEntries(rows); });
        },
        [this](const QString& why) { say(capitalised(why)); });
}

void LookupPreview::say(const QString& text) {
    job_.drop();
    showEntries(noRows(text));
}

void LookupPreview::showEntries(const ShownRowsPtr& rows) {
    summary_->setText(rows->caption.isEmpty() ? "Preview" : rows->caption);
    summary_->setToolTip(plainTip(rows->caption));
    pane_->showRows(rows);
}

}
