#pragma once

#include "app/editor/forms/setting_field.h"

namespace rowflow {

/// The setting's usual field, with a switch that makes it an expression which gives the value for each row.
SettingField* makePerRowField(const SettingField::Seed& seed);

}
