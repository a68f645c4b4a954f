#include "app/editor/diagnosis/diagnosis_view.h"

#include "analysis/absent_keys.h"
#include "analysis/diagnosis_words.h"
#include "app/editor/look/icons.h"
#include "app/editor/model/wording.h"

#include <QHeaderView>

namespace rowflow {

DiagnosisView::DiagnosisView() {
    list_->setAccessibleName("Causes");
    list_->setRootIsDecorated(false);
    list_->setHeaderLabels({"Cause", "Rows", "Fixed"});
    list_->headerItem()->setToolTip(2, "The match rate with the fix");
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionsMovable(false);
    list_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    list_->setFixedWidth(fontMetrics().horizontalAdvance("Several causes 10,000,000 100.0%") + 90);
    for (const int column : {1, 2})
        list_->headerItem()->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    setFocusProxy(list_);

    auto* halves = makeLayout<QHBoxLayout>(body_, {}, 16);
    halves->addWidget(list_);
    halves->addWidget(makeDetails(), 1);
    auto* column = makeLayout<QVBoxLayout>(this, {12, 8, 12, 0}, 2);
    column->addWidget(bar_);
    column->addWidget(body_, 1);
    column->addStretch();

    connect(list_, &QTreeWidget::currentItemChanged, this, &DiagnosisView::showTopic);
    connect(bar_, &CauseBar::chosen, this, [this](Cause cause) {
        const auto topic = std::ranges::find_if(
            topics_, [&](const Topic& one) { return one.cause && one.cause->cause == cause; });
        list_->setCurrentItem(list_->topLevelItem(static_cast<int>(topic - topics_.begin())));
    });
}

QWidget* DiagnosisView::makeDetails() {
    export_ = pushButton("Export…", [this] { emit exportWanted(); });
    auto* heading = makeLayout<QHBoxLayout>(nullptr, {}, 12);
    heading->addWidget(help_, 1);
    heading->addWidget(export_);

    conditions_->setFont(codeFont());
    conditions_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    auto* words = makeLayout<QVBoxLayout>(nullptr, {}, 4);
    for (QLabel* label : {conditions_, gain_, price_})
        words->addWidget(label);
    auto* row = makeLayout<QHBoxLayout>(offer_, {12, 8, 12, 8}, 12);
    row->addLayout(words, 1);
    row->addWidget(pushButton(
        "Apply",
        [this] {
            emit applyWanted(Fix(*shown_.fix), shown_.cause
                                                   ? "fix " + toQt(causeTitle(shown_.cause->cause)).toLower()
                                                   : "fix the keys");
        },
        "primary"));

    auto* details = new QWidget;
    auto* column = makeLayout<QVBoxLayout>(details, {0, 6, 0, 0}, 8);
    column->addLayout(heading);
    column->addWidget(offer_);
    column->addWidget(keys_, 1);
    column->addStretch();
    return details;
}

void DiagnosisView::addTopic(const Topic& topic, const QString& title, const QString& count) {
    topics_.push_back(topic);
    auto* item =
        new QTreeWidgetItem(list_, {title, count, topic.fix ? toQt(rateOf(topic.fix->forecast)) : ""});
    item->setIcon(0, topic.cause ? swatchOf(topic.cause->cause)
                     : topic.fix ? icon("tidy")
                                 : icon("warning", &Theme::warning));
    for (const int column : {1, 2})
        item->setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
}

void DiagnosisView::showDiagnosis(std::shared_ptr<const Diagnosis> diagnosis) {
    list_->clear();
    topics_.clear();
    diagnosis_ = std::move(diagnosis);
    bar_->showRowsOf(*diagnosis_);
    int best = 0;
    const auto worth = [this](size_t topic) {
        return std::pair(topics_[topic].fix != nullptr, topics_[topic].cause->rows);
    };
    for (const CauseCount& cause : diagnosis_->causes) {
        addTopic({&cause, cause.fix ? &*cause.fix : nullptr}, toQt(causeTitle(cause.cause)),
                 groupedNumber(cause.rows));
        if (worth(topics_.size() - 1) > worth(best))
            best = static_cast<int>(topics_.size() - 1);
    }
    if (const std::optional<Fix>& all = diagnosis_->allFixes)
        addTopic({.fix = &*all}, "All fixes", groupedNumber(all->forecast.recovered));
    if (!duplicatesText(*diagnosis_).empty())
        addTopic({}, "Duplicate keys", {});
    body_->setVisible(!topics_.empty());
    list_->setCurrentItem(list_->topLevelItem(best));
}

void DiagnosisView::showTopic() {
    const int row = list_->indexOfTopLevelItem(list_->currentItem());
    shown_ = row < 0 ? Topic() : topics_[row];
    if (row < 0)
        return;
    const CauseCount* cause = shown_.cause;
    const bool isAbsent = cause && cause->cause == Cause::Absent;
    bar_->mark(cause ? std::optional(cause->cause) : std::nullopt);
    QString help = cause        ? toQt(causeHelp(*cause))
                   : shown_.fix ? "The fixes of all causes together."
                                : toQt(duplicatesText(*diagnosis_));
    if (isAbsent && diagnosis_->absent->size() > cause->examples.size())
        help += " These are the most frequent of " + counted(diagnosis_->absent->size(), "key") + '.';
    help_->setText(help);
    export_->setVisible(isAbsent);
    offer_->setVisible(shown_.fix != nullptr);
    if (shown_.fix) {
        const FixWords words = wordsFor(*shown_.fix, *diagnosis_);
        conditions_->setText(toQtList(shown_.fix->conditions).join('\n'));
        gain_->setText(toQt(words.gain));
        price_->setText(toQt(words.price));
        setRole(price_, words.isFree ? "muted" : "warning");
    }
    if (cause)
        keys_->showExamples(*cause, *diagnosis_);
    else
        keys_->showDuplicates(*diagnosis_);
    keys_->setVisible(keys_->topLevelItemCount() > 0 && (cause || !shown_.fix));
}

}
