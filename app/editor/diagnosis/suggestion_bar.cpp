#include "app/editor/diagnosis/suggestion_bar.h"

#include "analysis/diagnosis_words.h"
#include "analysis/key_suggestions.h"
#include "app/editor/jobs/port_rows.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/theme.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/disabled_nodes.h"

#include <QGridLayout>

namespace rowflow {

SuggestionBar::SuggestionBar(Workspace& workspace) : workspace_(workspace) {
    setRole(this, "heading");
    auto* column = makeLayout<QVBoxLayout>(this, {12, 8, 12, 6}, 2);
    column->addWidget(plainLabel("Suggested keys", "strong"));
    hide();
    connect(&workspace, &Workspace::refreshed, this, [this] { askedAbout_.reset(); });
}

QWidget* SuggestionBar::above(QWidget* content) {
    auto* both = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(both);
    column->addWidget(this);
    column->addWidget(content, 1);
    both->setFocusProxy(content);
    return both;
}

void SuggestionBar::suggestFor(const FlowDocument& flow, const std::string& node, const TypedSecrets& typed) {
    const Registry& registry = workspace_.flow.registry;
    const NodeEntry* entry = flow.findNode(node);
    const std::optional<FlowDocument> question =
        entry && lacksKeys(*entry, registry) ? std::optional(whatSuggestionsRestOn(flow, node, registry))
                                             : std::nullopt;
    if (question && askedAbout_ && sameLogic(*question, *askedAbout_) &&
        wasTrusted_ == workspace_.flow.isTrusted())
        return;
    askedAbout_ = question;
    wasTrusted_ = workspace_.flow.isTrusted();
    job_.drop();
    showSuggestions(node, {});
    if (!question || !withoutDisabledNodes(*question, registry).findNode(node))
        return;
    job_.start(
        [this, flow = workspace_.flowToShow(&*question), node, registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment(typed)](const LatestJob::Ticket& ticket) {
            const std::vector<KeySuggestion> found = suggestKeys(
                flow, node, *registry, environment, sampleOptions({}, environment), ticket.executor());
            ticket.deliver([this, node, found] { showSuggestions(node, found); });
        },
        // The preview beside it reports the same fault.
        [](const QString&) {});
}

void SuggestionBar::showSuggestions(const std::string& node, const std::vector<KeySuggestion>& suggestions) {
    if (offers_) {
        offers_->hide();
        offers_->deleteLater();
    }
    offers_ = new QWidget;
    auto* grid = makeLayout<QGridLayout>(offers_);
    grid->setHorizontalSpacing(12);
    grid->setColumnStretch(1, 1);
    for (int row = 0; row < std::ssize(suggestions); ++row) {
        const KeySuggestion& suggestion = suggestions[row];
        const QString condition = toQt(suggestion.condition);
        QToolButton* use = linkButton(
            QFontMetrics(codeFont()).elidedText(condition, Qt::ElideMiddle, 380).replace('&', "&&"),
            [this, node, keys = Json::array({suggestion.key})] { emit chosen(node, keys); });
        use->setFont(codeFont());
        use->setToolTip(plainTip("Match by " + condition));
        auto* overlap = new ElidedLabel("muted");
        overlap->setText(toQt(overlapText(suggestion)));
        grid->addWidget(use, row, 0, Qt::AlignLeft);
        grid->addWidget(overlap, row, 1);
    }
    layout()->addWidget(offers_);
    setVisible(!suggestions.empty());
}

void setKeys(OpenFlow& flow, const std::string& node, const Json& keys, const QString& title) {
    flow.edit(title, [&](FlowEdit& edit) { edit.set(node, "keys", keys); });
}

}
