#include "app/editor/forms/expression_field.h"

#include "analysis/results/visible_text.h"
#include "app/editor/forms/clause_picker.h"
#include "app/editor/forms/code_edit.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"
#include "expressions/expression_setting.h"
#include "nodes/windows/step_binder.h"
#include "runtime/columns/convert.h"
#include "runtime/lookups/named_lookups.h"

#include <QRegularExpression>

namespace rowflow {
namespace {

struct Trial {
    QString text;
    const char* role = "muted";
    size_t faultOffset = 0;
    size_t faultSize = 0;
};

Trial tryExpression(const std::string& text, const ScopeSample& sample, const ExpressionContext& context) {
    try {
        const ExpressionPtr expression = compileExpressionOrName(text, sample.schema, context);
        QStringList values;
        if (sample.rows.rows > 0) {
            RowErrors errors;
            const ColumnPtr cells = expression->evaluate(sample.rows, errors);
            if (!errors.empty())
                return {capitalised(toQt(errors.inRowOrder().front().message)), "warning"};
            for (size_t row = 0; row < cells->size(); ++row)
                values << (cells->isNull(row) ? "NULL" : visibleText(toQt(spell(*cells, row))));
            values.replaceInStrings(QRegularExpression("^$"), "\"\"");
        }
        return {toQt(typeName(expression->type().type)) + (values.isEmpty() ? "" : ": " + values.join(", "))};
    } catch (const ExpressionError& error) {
        // The underline shows where.
        return {capitalised(toQt(error.message().sentences())), "error", error.offset,
                std::max<size_t>(error.size, 1)};
    }
}

class CodeField : public SettingField {
public:
    CodeField(const Seed& seed, int leastLines) : SettingField(seed), edit(new CodeEdit(leastLines)) {
        edit->setPlainText(toQt(value().text()));
        edit->moveCursor(QTextCursor::End);
        edit->setAccessibleName(toQt(setting.label));
        makeLayout<QVBoxLayout>(this, {}, 2)->addWidget(edit);
        connect(edit, &QPlainTextEdit::textChanged, this, [this] {
            const QString text = edit->toPlainText();
            setValue(text.isEmpty() ? Json() : Json(text.toStdString()));
        });
    }

protected:
    CodeEdit* const edit;
};

class ExpressionField : public CodeField {
public:
    explicit ExpressionField(const Seed& seed) : CodeField(seed, 1) {
        layout()->addWidget(values_);
        layout()->addWidget(fault_);
        fault_->hide();
        values_->setObjectName("values");
        values_->setContentsMargins(7, 0, 0, 2);
        fault_->setContentsMargins(7, 0, 0, 2);
        QToolButton* list =
            iconButton("down", "Columns and functions (Ctrl+Space)", [this] { edit->showCompletions(); });
        list->setFocusPolicy(Qt::NoFocus);
        list->setCursor(Qt::ArrowCursor);
        list->setFixedSize(22, 22);
        edit->keepRoomFor(list);
        if (setting.picker != Setting::Picker::None)
            addPicker();
        connect(this, &SettingField::edited, this, [this] { evaluate(); });
        followContext([this] { evaluate(); });
    }

private:
    /// Under the text, which stays the one thing that is stored. In a list of fields it goes once there is a
    /// text.
    void addPicker() {
        const bool replaces = setting.picker == Setting::Picker::Aggregate;
        auto* picker =
            new ClausePicker(setting.picker, replaces ? "Use" : "Add", [this](const std::string& clause) {
                edit->setPlainText(toQt(withClause(setting.picker, value().text(), clause)));
                edit->moveCursor(QTextCursor::End);
            });
        layout()->addWidget(picker);
        followContext([this, picker] { picker->offer(context.scopeOf(setting).schema); });
        const auto follow = [this, picker, replaces] { picker->setHidden(replaces && !value().isNull()); };
        connect(this, &SettingField::edited, picker, follow);
        follow();
    }

    void evaluate() {
        const ScopeSample& sample = context.scopeOf(setting, place());
        edit->offer(sample.schema, context.registry.functions);
        offerLookups();
        // Without the columns, every name would look like a mistake.
        if (value().isNull() || sample.schema.empty() || setting.ownGrammar ||
            (setting.takesWindows && hasWindows(value().text(), context.registry.functions))) {
            job_.drop();
            return showTrial({});
        }
        job_.start(
            [this, text = value().text(), sample, functions = &context.registry.functions,
             parameters = context.facts.parameters,
             lookups = context.facts.lookups](const LatestJob::Ticket& ticket) {
                ticket.deliver([this, trial = tryExpression(text, sample,
                                                            {*functions, parameters, currentInstant(),
                                                             lookups.get()})] { showTrial(trial); });
            },
            [this](const QString& message) {
                showTrial({message, "error"});
            });
    }

    /// A lookup server is asked for its names only once the expression may need them.
    void offerLookups() {
        if (!context.facts.lookups || !toQt(value().text()).contains("LOOKUP", Qt::CaseInsensitive))
            return;
        namesJob_.start(
            [this, lookups = context.facts.lookups](const LatestJob::Ticket& ticket) {
                ticket.deliver([this, names = lookups->names()] { edit->offerLookups(names); });
            },
            [this](const QString&) {
                std::vector<std::string> own;
                for (const Json::Member& lookup : context.flow.lookups.members())
                    own.push_back(lookup.key);
                edit->offerLookups(own);
            });
    }

    void showTrial(Trial trial) {
        const std::optional<Finding>& problem = context.facts.problem;
        if (trial.faultSize == 0 && !value().isNull() && problem && problem->setting == place())
            trial = {problem->message, "error"};
        const bool isFine = std::string_view(trial.role) == "muted";
        values_->setText(isFine ? trial.text : QString());
        values_->setToolTip(plainTip(values_->text()));
        values_->setVisible(isFine);
        setRole(fault_, trial.role);
        showText(fault_, isFine ? QString() : trial.text);
        edit->underline(trial.faultOffset, trial.faultSize);
    }

    ElidedLabel* values_ = new ElidedLabel("help");
    QLabel* fault_ = wrappedLabel({});
    LatestJob job_;
    LatestJob namesJob_;
};

}

SettingField* makeCodeField(const SettingField::Seed& seed) {
    if (seed.setting.kind == SettingKind::Sql)
        return new CodeField(seed, 3);
    return new ExpressionField(seed);
}

}
