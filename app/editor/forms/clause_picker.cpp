#include "app/editor/forms/clause_picker.h"

#include "analysis/results/cell_conditions.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"
#include "expressions/expression.h"
#include "expressions/syntax/lookup_names.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"

#include <QKeyEvent>

namespace rowflow {
namespace {

using PickerKind = Setting::Picker;

/// In `pattern`, {0} is the column, {1} its comparison with the value by `test`, and {2} a test for the value
/// as a part.
struct ClauseForm {
    const char* label;
    std::string_view pattern;
    std::string_view test;

    bool takesValue() const { return !test.empty() || pattern.find("{2}") != pattern.npos; }
};

std::span<const ClauseForm> formsOf(PickerKind kind) {
    static constexpr ClauseForm conditions[] = {
        {"is", "{1}", "="},           {"is not", "{1}", "IS DISTINCT FROM"},
        {"is less than", "{1}", "<"}, {"is at most", "{1}", "<="},
        {"is more than", "{1}", ">"}, {"is at least", "{1}", ">="},
        {"contains", "{2}"},          {"does not contain", "({2}) IS NOT TRUE"},
        {"is NULL", "{0} IS NULL"},   {"is not NULL", "{0} IS NOT NULL"}};
    static constexpr ClauseForm orders[] = {{"ascending", "{0}"}, {"descending", "{0} DESC"}};
    static constexpr ClauseForm aggregates[] = {{"Sum", "SUM({0})"},
                                                {"Count of rows", "COUNT(*)"},
                                                {"Count of values", "COUNT({0})"},
                                                {"Count of distinct", "COUNT(DISTINCT {0})"},
                                                {"Average", "AVG({0})"},
                                                {"Median", "MEDIAN({0})"},
                                                {"Least", "MIN({0})"},
                                                {"Greatest", "MAX({0})"},
                                                {"List", "STRING_AGG({0}, ', ')"}};
    if (kind == PickerKind::Condition)
        return conditions;
    return kind == PickerKind::Order ? std::span<const ClauseForm>(orders) : aggregates;
}

}

ClausePicker::ClausePicker(PickerKind kind, const QString& buttonText,
                           std::function<void(const std::string&)> picked)
    : kind_(kind), picked_(std::move(picked)), column_(pickerBox()), form_(pickerBox()),
      button_(linkButton(buttonText, [this] { pick(); })), refusal_(wrappedLabel({}, "error")) {
    column_->setAccessibleName("Column to pick");
    form_->setAccessibleName("What to pick");
    value_->setAccessibleName("Value to pick");
    value_->setPlaceholderText("Value");
    for (const ClauseForm& form : formsOf(kind))
        form_->addItem(form.label);
    auto* lines = makeLayout<QVBoxLayout>(this, {}, 4);
    auto* row = makeLayout<QHBoxLayout>(nullptr, {}, 4);
    lines->addLayout(row);
    lines->addWidget(refusal_);
    refusal_->hide();
    row->addWidget(column_, 1);
    row->insertWidget(kind == PickerKind::Aggregate ? 0 : 1, form_, 1);
    row->addWidget(value_, 1);
    row->addWidget(button_);
    connect(value_, &QLineEdit::textEdited, refusal_, &QWidget::hide);
    for (const QComboBox* list : {column_, form_})
        connect(list, &QComboBox::currentIndexChanged, refusal_, &QWidget::hide);
    const auto follow = [this] { value_->setEnabled(formsOf(kind_)[form_->currentIndex()].takesValue()); };
    connect(form_, &QComboBox::currentIndexChanged, this, follow);
    value_->setVisible(kind == PickerKind::Condition);
}

void ClausePicker::offer(const Schema& columns) {
    if (std::exchange(columns_, columns) == columns)
        return;
    const QString chosen = column_->currentText();
    column_->clear();
    column_->addItems(toQtList(namesOf(columns)));
    column_->setCurrentIndex(std::max(0, column_->findText(chosen)));
}

void ClausePicker::startAt(size_t column) {
    column_->setCurrentIndex(static_cast<int>(column));
    value_->setFocus();
}

void ClausePicker::keyPressEvent(QKeyEvent* event) {
    if ((event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) ||
        event->modifiers().testFlag(Qt::ControlModifier))
        QWidget::keyPressEvent(event);
    else if (!column_->hasFocus() && !form_->hasFocus())
        pick();
    // The Enter that chooses from an open list arrives here too.
    else if (value_->isVisible() && value_->isEnabled())
        value_->setFocus();
    else
        button_->setFocus();
}

void ClausePicker::pick() {
    if (columns_.empty())
        return;
    const Field& column = columns_[column_->currentIndex()];
    const std::string typed = value_->text().toStdString();
    const ClauseForm& form = formsOf(kind_)[form_->currentIndex()];
    std::string comparison;
    try {
        comparison = form.test.empty() ? "" : comparedWithTyped(column, form.test, typed);
    } catch (const Error& error) {
        showText(refusal_, toQt(error.what()));
        return value_->setFocus();
    }
    value_->clear();
    picked_(fmt::format(fmt::runtime(form.pattern), quoteName(column.name), comparison,
                        containsText(column, typed)));
}

std::string withClause(PickerKind kind, const std::string& text, const std::string& clause) {
    if (trimAscii(text).empty() || kind == PickerKind::Aggregate)
        return clause;
    return kind == PickerKind::Order ? text + ", " + clause : allOf({text, clause});
}

}
