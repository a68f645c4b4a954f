#pragma once

#include "app/editor/forms/form_context.h"

namespace rowflow {

/// Whether each item of a list stands for a column, so that the list can offer "Get fields".
bool listsColumns(const Setting& element);

/// Opens a list of columns to tick, and gives the list's new items. Those that stay are not changed.
/// For an empty list, all columns start ticked but those that would overwrite one of the row; where an
/// item pairs columns of two sides, the first that both sides have.
void chooseColumns(QWidget* parent, const Setting& element, const std::vector<Json>& items,
                   const FormContext& context, const std::function<void(const std::vector<Json>&)>& chosen);

}
