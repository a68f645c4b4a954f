#pragma once

#include "app/editor/forms/setting_field.h"

namespace rowflow {

/// For a single value: a line of text, a tick box, or a list to pick from.
SettingField* makeValueField(const SettingField::Seed& seed);

/// Any value, as one line of JSON.
SettingField* makeJsonField(const SettingField::Seed& seed);

/// A list of choices, as a tick box for each.
SettingField* makeChoicesField(const SettingField::Seed& seed);

}
