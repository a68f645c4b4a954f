#include "connections/formats/excel/module/changed_cells.h"

#include "connections/formats/excel/module/formula_references.h"
#include "runtime/text/names.h"

#include <algorithm>

namespace rowflow {
namespace {

/// All that the area covers as its formula is copied from `cell` over a range.
CellRange swept(CellRange area, CellPlace cell, const CellRange& over) {
    const auto sweep = [&](uint32_t CellPlace::*axis) {
        const int64_t from = cell.*axis;
        area.first.*axis =
            std::max<int64_t>(area.first.*axis + std::min<int64_t>(over.first.*axis - from, 0), 1);
        area.last.*axis =
            std::min<int64_t>(area.last.*axis + std::max<int64_t>(over.last.*axis - from, 0), UINT32_MAX);
    };
    sweep(&CellPlace::column);
    sweep(&CellPlace::row);
    return area;
}

}

struct ChangedCells::Search {
    size_t sheet;
    CellPlace cell;
    std::optional<CellRange> sharedOver;

    std::vector<Area> areas;
    bool leavesAreas = false;
    std::set<std::string> seenNames;
    /// The definitions of names that have yet to be looked at.
    std::vector<std::string_view> waiting;
};

ChangedCells::ChangedCells(const Workbook& workbook, const XmlElement* definedNames)
    : sheets_(workbook.sheets().size()) {
    for (size_t sheet = 0; sheet < sheets_.size(); ++sheet) {
        sheetPlaces_[foldedName(workbook.sheets()[sheet].name)] = sheet;
        for (const DeclaredTable& table : workbook.tablesOf(workbook.sheets()[sheet]))
            tables_[foldedName(table.name)] = {sheet, table.range};
    }
    if (!definedNames)
        return;
    for (const XmlElement& name : definedNames->children)
        definitions_[foldedName(name["name"])].push_back(name.text());
}

std::vector<ChangedCells::Area> ChangedCells::inputsOf(std::string_view formula, size_t sheet, CellPlace cell,
                                                       const std::optional<CellRange>& sharedOver) const {
    Search search{sheet, cell, sharedOver};
    collect(formula, false, search);
    for (size_t next = 0; next < search.waiting.size(); ++next)
        collect(search.waiting[next], true, search);
    if (search.leavesAreas) {
        for (Area& area : search.areas)
            area.cells = {};
    }
    return std::move(search.areas);
}

void ChangedCells::collect(std::string_view formula, bool isOfName, Search& search) const {
    std::string decoded(formula);
    decodeOfficeEscapes(decoded);
    const FormulaReferences references(decoded);
    search.leavesAreas = search.leavesAreas || references.leavesAreas;
    for (size_t sheet = 0; references.reachesAnywhere && sheet < sheets_.size(); ++sheet)
        search.areas.push_back({sheet});

    const auto placeOf = [&](const std::string& name) -> std::optional<size_t> {
        if (name.empty())
            return search.sheet;
        const auto found = sheetPlaces_.find(foldedName(name));
        return found == sheetPlaces_.end() ? std::nullopt : std::optional(found->second);
    };
    for (const FormulaReferences::Area& area : references.areas) {
        // A sheet that is not found belongs to another workbook.
        const std::optional<size_t> first = placeOf(area.firstSheet);
        const std::optional<size_t> last = placeOf(area.lastSheet);
        if (!first || !last)
            continue;
        // What a name refers to without a $ moves with the cell that uses it.
        CellRange cells = area.cells;
        if (!area.isFixed && isOfName)
            cells = {};
        else if (!area.isFixed && search.sharedOver)
            cells = swept(cells, search.cell, *search.sharedOver);
        for (size_t sheet = std::min(*first, *last); sheet <= std::max(*first, *last); ++sheet)
            search.areas.push_back({sheet, cells});
    }
    for (const std::string& name : references.names) {
        if (const auto table = tables_.find(name); table != tables_.end())
            search.areas.push_back(table->second);
        if (const auto found = definitions_.find(name);
            found != definitions_.end() && search.seenNames.insert(name).second)
            search.waiting.insert(search.waiting.end(), found->second.begin(), found->second.end());
    }
}

void ChangedCells::add(const Area& area) {
    const CellRange& cells = area.cells;
    for (uint32_t column = cells.first.column; column <= cells.last.column; ++column) {
        auto& [first, last] = sheets_[area.sheet].rows.try_emplace(column, UINT32_MAX, 0).first->second;
        first = std::min(first, cells.first.row);
        last = std::max(last, cells.last.row);
    }
}

bool ChangedCells::touches(std::span<const Area> areas) const {
    return std::ranges::any_of(areas, [&](const Area& area) {
        const Sheet& sheet = sheets_[area.sheet];
        return sheet.isWhole ||
               std::any_of(sheet.rows.lower_bound(area.cells.first.column),
                           sheet.rows.upper_bound(area.cells.last.column), [&](const auto& column) {
                               return column.second.first <= area.cells.last.row &&
                                      column.second.second >= area.cells.first.row;
                           });
    });
}

}
