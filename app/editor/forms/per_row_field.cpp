#include "app/editor/forms/per_row_field.h"

#include "app/editor/look/controls.h"

namespace rowflow {
namespace {

constexpr const char* expressionKey = "expression";

class PerRowField : public SettingField {
public:
    explicit PerRowField(const Seed& seed) : SettingField(seed) {
        Setting fixed = setting;
        fixed.perRow = false;
        const bool varies = value().isObject();
        fixed_ = makeField({fixed, varies ? Json() : value(), context, this});
        varying_ = makeField({{.kind = SettingKind::Expression, .label = setting.label},
                              value()[expressionKey],
                              context,
                              this});
        switch_ = iconButton("compute", "Decide for each row, by an expression", [this] { follow(); });
        switch_->setCheckable(true);
        switch_->setChecked(varies);
        auto* row = makeLayout<QHBoxLayout>(this, {}, 2);
        for (SettingField* field : {fixed_, varying_}) {
            row->addWidget(field, 1, Qt::AlignTop);
            field->setHidden((field == varying_) != varies);
            connect(field, &SettingField::edited, this, [this] { follow(); });
        }
        row->addWidget(switch_, 0, Qt::AlignTop);
    }

protected:
    std::string placeOf(const SettingField& field) const override {
        return &field == varying_ ? place() + '.' + expressionKey : place();
    }

private:
    void follow() {
        const bool varies = switch_->isChecked();
        fixed_->setHidden(varies);
        varying_->setHidden(!varies);
        if (!varies)
            setValue(fixed_->value());
        else
            setValue(varying_->value().isNull() ? Json()
                                                : Json::object({{expressionKey, varying_->value()}}));
    }

    SettingField* fixed_;
    SettingField* varying_;
    QToolButton* switch_;
};

}

SettingField* makePerRowField(const SettingField::Seed& seed) {
    return new PerRowField(seed);
}

}
