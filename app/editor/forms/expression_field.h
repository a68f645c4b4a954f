#pragma once

#include "app/editor/forms/setting_field.h"

namespace rowflow {

/// For SQL, or for an expression, which shows its values on real rows or its fault as it is typed.
SettingField* makeCodeField(const SettingField::Seed& seed);

}
