#pragma once

#include "app/editor/forms/setting_field.h"

namespace rowflow {

/// For an item of a list that is a set of columns, or is blank. It shows which columns the set has now.
SettingField* makeColumnSetField(const SettingField::Seed& seed);

}
