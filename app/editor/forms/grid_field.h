#pragma once

#include "app/editor/forms/setting_field.h"

namespace rowflow {

/// A list of lists as a table, headed by the sibling setting that its `scope` names.
SettingField* makeGridField(const SettingField::Seed& seed);

}
