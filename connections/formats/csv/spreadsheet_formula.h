#pragma once

#include <string_view>

namespace rowflow {

/// As `isSpreadsheetFormula`, without its short cut.
bool matchesFormula(std::string_view text);

/// Whether a spreadsheet would run the text: it starts with =, +, - or @, and calls a function, a program or
/// another sheet. Numbers, telephone numbers, names and list items do not. An apostrophe before it makes it
/// text.
///
/// Each such text has one of the bytes ( | ! and #, which the CSV writer relies on.
inline bool isSpreadsheetFormula(std::string_view text) {
    return !text.empty() && static_cast<unsigned char>(text[0]) <= '@' && matchesFormula(text);
}

}
