#include "connections/formats/excel/module/formula_references.h"

#include "runtime/text/ascii.h"
#include "runtime/text/names.h"

#include <algorithm>
#include <tuple>

namespace rowflow {
namespace {

bool isInWord(char c) {
    return static_cast<unsigned char>(c) >= 0x80 || isDigit(c) ||
           (lowerAscii(c) >= 'a' && lowerAscii(c) <= 'z') ||
           std::string_view("_.$\\?").find(c) != std::string_view::npos;
}

std::string_view takeWord(std::string_view& rest) {
    const std::string_view word = rest.substr(0, std::ranges::find_if_not(rest, isInWord) - rest.begin());
    rest.remove_prefix(word.size());
    return word;
}

bool take(std::string_view& rest, char wanted) {
    const bool isThere = rest.starts_with(wanted);
    rest.remove_prefix(isThere ? 1 : 0);
    return isThere;
}

/// A quote within it is doubled.
std::string takeQuoted(std::string_view& rest) {
    const char quote = rest.front();
    std::string text;
    for (rest.remove_prefix(1); !rest.empty();) {
        const char c = rest.front();
        rest.remove_prefix(1);
        if (c == quote && !take(rest, quote))
            break;
        text += c;
    }
    return text;
}

/// The columns of a table, in which an apostrophe escapes a bracket, or the number of another workbook.
std::string_view takeBrackets(std::string_view& rest) {
    size_t at = 0;
    for (int depth = 0; at < rest.size() && (at == 0 || depth > 0); at += rest[at] == '\'' ? 2 : 1)
        depth += rest[at] == '[' ? 1 : rest[at] == ']' ? -1 : 0;
    const std::string_view taken = rest.substr(0, at);
    rest.remove_prefix(taken.size());
    return taken;
}

/// The sheet or sheets before a !, if the text starts with them.
std::optional<std::string> takeSheets(std::string_view& rest) {
    std::string_view ahead = rest;
    std::string sheets;
    if (ahead.starts_with('\'')) {
        sheets = takeQuoted(ahead);
    } else {
        sheets = ahead.starts_with('[') ? takeBrackets(ahead) : "";
        const std::string_view first = takeWord(ahead);
        sheets += first;
        // In A1:Data!B2 the first word is a cell, since a sheet of that name would be quoted.
        const CellPlace cell = parseCellPlace(first).value_or(CellPlace());
        if ((cell.column == 0 || cell.row == 0) && first.find('$') == std::string_view::npos &&
            take(ahead, ':'))
            (sheets += ':') += takeWord(ahead);
    }
    if (sheets.empty() || !take(ahead, '!'))
        return std::nullopt;
    rest = ahead;
    return sheets;
}

struct Corner {
    CellPlace place;
    bool isFixed;

    bool isCell() const { return place.column > 0 && place.row > 0; }
};

std::optional<Corner> takeCorner(std::string_view& rest) {
    std::string word(takeWord(rest));
    const size_t marks = std::erase(word, '$');
    const std::optional<CellPlace> place = parseCellPlace(word);
    if (!place || rest.starts_with('(') || rest.starts_with('[') || rest.starts_with('!'))
        return std::nullopt;
    return Corner{*place, marks == (place->column > 0 && place->row > 0 ? 2U : 1U)};
}

/// B2, B2:C9, B:C or 2:9.
std::optional<FormulaReferences::Area> takeArea(std::string_view& rest) {
    std::string_view ahead = rest;
    const std::optional<Corner> first = takeCorner(ahead);
    if (!first)
        return std::nullopt;
    std::string_view further = ahead;
    const std::optional<Corner> second = take(further, ':') ? takeCorner(further) : std::nullopt;
    const bool isPair = second && (second->place.column > 0) == (first->place.column > 0) &&
                        (second->place.row > 0) == (first->place.row > 0);
    if (!isPair && !first->isCell())
        return std::nullopt;
    rest = isPair ? further : ahead;
    const Corner last = isPair ? *second : *first;
    FormulaReferences::Area area{.isFixed = first->isFixed && last.isFixed};
    if (last.place.column > 0)
        std::tie(area.cells.first.column, area.cells.last.column) =
            std::minmax(first->place.column, last.place.column);
    if (last.place.row > 0)
        std::tie(area.cells.first.row, area.cells.last.row) = std::minmax(first->place.row, last.place.row);
    return area;
}

}

FormulaReferences::FormulaReferences(std::string_view formula) {
    for (std::string_view rest = formula; !rest.empty();) {
        const std::string sheets = takeSheets(rest).value_or("");
        if (std::optional<Area> area = takeArea(rest)) {
            area->firstSheet = sheets.substr(0, sheets.find(':'));
            area->lastSheet = sheets.substr(sheets.find(':') + 1);
            areas.push_back(std::move(*area));
        } else if (const std::string_view word = takeWord(rest); !word.empty()) {
            const std::string& name = names.emplace_back(foldedName(word));
            const bool isCall = rest.starts_with('(');
            leavesAreas = leavesAreas || (isCall && name == "offset");
            reachesAnywhere = reachesAnywhere || (isCall && (name == "indirect" || name == "getpivotdata"));
        } else if (rest.starts_with('"')) {
            takeQuoted(rest);
        } else if (rest.starts_with('[')) {
            takeBrackets(rest);
        } else if (!rest.empty()) {
            // A range between two results, as in B2:INDEX(…), has cells that neither names.
            leavesAreas = leavesAreas || rest.front() == ':';
            rest.remove_prefix(1);
        }
    }
}

std::string quotedSheetName(std::string_view name) {
    std::string quoted = "'";
    for (const char c : name)
        quoted.append(c == '\'' ? 2 : 1, c);
    return quoted + '\'';
}

}
