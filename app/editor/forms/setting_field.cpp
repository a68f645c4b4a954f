#include "app/editor/forms/setting_field.h"

#include "app/editor/forms/column_set_field.h"
#include "app/editor/forms/expression_field.h"
#include "app/editor/forms/grid_field.h"
#include "app/editor/forms/list_field.h"
#include "app/editor/forms/per_row_field.h"
#include "app/editor/forms/record_field.h"
#include "app/editor/forms/value_fields.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"
#include "runtime/flow/column_set_setting.h"

namespace rowflow {
namespace {

bool hasItsShape(const Setting& setting, const Json& value) {
    switch (setting.kind) {
    case SettingKind::List:
        return value.isArray();
    case SettingKind::Map:
        return value.isObject();
    case SettingKind::Record:
        return value.isObject() || (value.isString() && !setting.shorthand.empty());
    default:
        return !value.isArray() && !value.isObject();
    }
}

SettingField* makeListField(const SettingField::Seed& seed) {
    const Setting& element = seed.setting.parts.front();
    if (element.kind == SettingKind::Choice)
        return makeChoicesField(seed);
    if (element.kind == SettingKind::List && !seed.setting.scope.empty())
        return makeGridField(seed);
    return new ListField(seed);
}

}

SettingField::SettingField(const Seed& seed)
    : QWidget(seed.owner), setting(seed.setting), context(seed.context), owner_(seed.owner),
      value_(seed.value) {}

SettingField* SettingField::find(const std::string& place) {
    SettingField* nearest = this;
    for (SettingField* field : findChildren<SettingField*>()) {
        const std::string own = field->place();
        const bool holds = own == place || place.starts_with(own + '.') || place.starts_with(own + '[');
        if (holds && own.size() > nearest->place().size())
            nearest = field;
    }
    return nearest;
}

void SettingField::focus() {
    for (const SettingField* field = this; field->owner_; field = field->owner_)
        field->owner_->uncover(*field);
    for (QWidget* control : controlsIn(layout())) {
        if (control->isVisibleTo(this))
            return control->setFocus(Qt::OtherFocusReason);
    }
}

void SettingField::setValue(Json value) {
    if (value == value_)
        return;
    value_ = std::move(value);
    emit edited();
}

void SettingField::setControl(QWidget* control) {
    makeLayout<QHBoxLayout>(this, {}, 4)->addWidget(control, 1);
    control->setAccessibleName(toQt(setting.label));
    control->setAccessibleDescription(toQt(setting.help));
}

void SettingField::followContext(const std::function<void()>& follow) {
    connect(&context, &FormContext::changed, this, follow);
    follow();
}

SettingField* makeField(const SettingField::Seed& seed) {
    if (seed.setting.perRow)
        return makePerRowField(seed);
    if (seed.setting.takesSets && isColumnSet(seed.value))
        return makeColumnSetField(seed);
    if (!seed.value.isNull() && !hasItsShape(seed.setting, seed.value))
        return makeJsonField(seed);
    switch (seed.setting.kind) {
    case SettingKind::Record:
        return new RecordField(seed);
    case SettingKind::List:
        return makeListField(seed);
    case SettingKind::Map:
        return makeMapField(seed);
    case SettingKind::Expression:
    case SettingKind::Sql:
        return makeCodeField(seed);
    default:
        return makeValueField(seed);
    }
}

}
