#include "app/editor/forms/column_set_field.h"

#include "analysis/results/visible_text.h"
#include "app/editor/forms/value_fields.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "expressions/column_sets.h"
#include "runtime/text/count_of.h"

namespace rowflow {
namespace {

class ColumnSetField : public SettingField {
public:
    explicit ColumnSetField(const Seed& seed) : SettingField(seed) {
        QFrame* frame = styledFrame("nested");
        makeLayout<QHBoxLayout>(this, {0, 2, 0, 2})->addWidget(frame);
        auto* grid = makeLayout<QGridLayout>(frame, {12, 0, 0, 2}, 6);
        // Those without parts of their own share the first line.
        int column = 0;
        for (const Setting& part : setting.parts) {
            const bool isList = part.kind == SettingKind::List;
            QLabel* label = plainLabel(toQt(part.label));
            SettingField* field = makeField({part, value()[part.key], context, this});
            field->setToolTip(helpMarkup(part.help));
            connect(field, &SettingField::edited, this, [this, field] { take(*field); });
            if (isList) {
                label->setContentsMargins(0, 6, 0, 0);
                grid->addWidget(label, 1, 0, Qt::AlignTop);
                grid->addWidget(field, 1, 1, 1, -1);
            } else {
                grid->addWidget(label, 0, column++);
                grid->setColumnStretch(column, 1);
                grid->addWidget(field, 0, column++);
            }
        }
        grid->addWidget(members_, 2, 0, 1, -1);
        followContext([this] { showMembers(); });
    }

protected:
    std::string placeOf(const SettingField& part) const override { return place() + '.' + part.setting.key; }

private:
    void take(const SettingField& part) {
        Json set = Json::object(value().members());
        setSetting(set, setting.parts, part.setting.key, part.value());
        setValue(set.members().empty() ? Json() : set);
        showMembers();
    }

    void showMembers() {
        members_->setText(value().isNull() ? "For example, q% is every column whose name starts with q."
                                           : namesOfMembers());
        members_->setVisible(!members_->text().isEmpty());
    }

    /// Empty where they are not known. The form itself shows what is wrong with a set.
    QString namesOfMembers() const {
        const Schema& columns = context.scopeOf(setting).schema;
        if (value().compact().find("${") != std::string::npos)
            return {};
        try {
            QStringList names;
            for (const size_t column : columnsIn(value(), columns))
                names << visibleText(toQt(columns[column].name));
            return toQt(countOf(names.size(), "column")) + ": " + names.join(", ");
        } catch (const FlowError&) {
            return {};
        }
    }

    ElidedLabel* members_ = new ElidedLabel("muted");
};

}

SettingField* makeColumnSetField(const SettingField::Seed& seed) {
    const std::string& scope = (seed.setting.parts.empty() ? seed.setting : seed.setting.parts.front()).scope;
    const Setting set{.kind = SettingKind::Record, .scope = scope, .parts = columnSetSettings(scope)};
    const auto isKnown = [&](const Json::Member& member) {
        return std::ranges::count(set.parts, member.key, &Setting::key) > 0;
    };
    const SettingField::Seed own{set, seed.value, seed.context, seed.owner};
    return std::ranges::all_of(seed.value.members(), isKnown) ? new ColumnSetField(own) : makeJsonField(own);
}

}
