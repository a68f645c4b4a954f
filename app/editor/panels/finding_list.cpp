#include "app/editor/panels/finding_list.h"

#include "app/editor/look/controls.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

namespace rowflow {

QIcon iconOf(Finding::Severity severity) {
    switch (severity) {
    case Finding::Severity::Failure:
        return icon("problem", &Theme::error);
    case Finding::Severity::Warning:
        return icon("warning", &Theme::warning);
    default:
        return icon("info");
    }
}

QWidget* remedyButtons(const Finding& finding, const ApplyRemedy& apply) {
    auto* buttons = new QWidget;
    auto* row = makeLayout<QHBoxLayout>(buttons, {}, 6);
    for (const Remedy& remedy : finding.remedies) {
        QToolButton* button =
            linkButton(QString(remedy.text).replace('&', "&&"), [apply, remedy] { apply(remedy); });
        setRole(button, "chip");
        row->addWidget(button);
    }
    return buttons;
}

FindingList::FindingList() {
    makeLayout<QVBoxLayout>(this);
}

void FindingList::showFindings(std::vector<Finding> findings) {
    constexpr size_t mostStrips = 3;
    if (findings.size() > mostStrips) {
        findings[mostStrips - 1].message += QString(" And %1 more.").arg(findings.size() - mostStrips);
        findings.resize(mostStrips);
    }
    if (std::exchange(shown_, findings) == findings)
        return;
    for (QWidget* strip : findChildren<QWidget*>(Qt::FindDirectChildrenOnly)) {
        strip->hide();
        strip->deleteLater();
    }
    for (const Finding& finding : findings) {
        constexpr const char* roles[] = {"failure", "banner", "heading"};
        QFrame* strip = styledFrame(roles[static_cast<size_t>(finding.severity)]);
        QLabel* text =
            wrappedLabel(finding.withSetting(), finding.severity == Finding::Severity::Note ? "muted" : "");
        text->setTextInteractionFlags(Qt::TextSelectableByMouse);
        auto* row = makeLayout<QHBoxLayout>(strip, {12, 4, 12, 4}, 8);
        auto* words = makeLayout<QVBoxLayout>(nullptr, {}, 4);
        words->addWidget(text);
        row->addWidget(iconLabel(iconOf(finding.severity), 16));
        row->addLayout(words, 1);
        if (apply && !finding.remedies.empty()) {
            QWidget* buttons = remedyButtons(finding, apply);
            const bool fitsBeside = buttons->sizeHint().width() * 3 < parentWidget()->width();
            (fitsBeside ? static_cast<QBoxLayout*>(row) : words)->addWidget(buttons, 0, Qt::AlignLeft);
        }
        layout()->addWidget(strip);
    }
}

}
