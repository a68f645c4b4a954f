#pragma once

#include "runtime/values/json.h"

#include <QWidget>

#include <functional>

namespace rowflow {

/// A table for the members of a JSON object of single values, however many. It takes two columns pasted
/// from a spreadsheet. A value that is not edited stays exactly as it was, and a repeated key is kept.
QWidget* makeEntryGrid(const Json& entries, std::function<void(Json)> edited);

}
