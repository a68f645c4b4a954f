#include "connections/formats/excel/module/workbook_edit.h"

#include "connections/formats/excel/module/formula_references.h"
#include "connections/formats/excel/module/stale_formulas.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr std::string_view workbookOrder[] = {
    "fileVersion", "fileSharing",    "workbookPr",         "workbookProtection", "bookViews",
    "sheets",      "functionGroups", "externalReferences", "definedNames",       "calcPr"};
constexpr std::string_view filterName = "_xlnm._FilterDatabase";

bool namesFilter(const XmlElement& name) {
    return equalIgnoringAsciiCase(name["name"], filterName) ||
           equalIgnoringAsciiCase(name["name"], "_FilterDatabase");
}

/// What a pivot table is made from, as a formula. Empty where that is not in the workbook's cells.
std::string sourceOf(const XmlElement& cache) {
    const XmlElement* source = cache.child("cacheSource");
    const XmlElement* cells = source ? source->child("worksheetSource") : nullptr;
    if (!cells || !(*cells)["id"].empty())
        return {};
    return (*cells)["name"].empty()
               ? fmt::format("{}!{}", quotedSheetName((*cells)["sheet"]), (*cells)["ref"])
               : std::string((*cells)["name"]);
}

}

WorkbookEdit::WorkbookEdit(const Workbook* old, const std::string& name)
    : old_(old), package_(old ? &old->archive() : nullptr, name), mainPart_(openMainPart()),
      main_(package_.edit(mainPart_)), styles_(openStyles(), name) {
    // The view of a sheet refers to it.
    main_.ensure("<bookViews/>", workbookOrder).ensure("<workbookView/>", {});
}

std::string WorkbookEdit::openMainPart() {
    if (!old_) {
        std::string part = package_.declare("", "xl/workbook", "officeDocument", "sheet.main").part;
        package_.put(part, fmt::format(R"(<workbook xmlns="{}" xmlns:r="{}"><sheets/></workbook>)",
                                       spreadsheetNamespace, linkNamespace));
        return part;
    }
    std::string part = package_.linkedParts("", "officeDocument").front();
    const XmlElement& root = package_.edit(part);
    if (std::ranges::any_of(root.attributes(), [](const auto& attribute) {
            return attribute.second.starts_with("http://purl.oclc.org/ooxml/");
        }))
        throw RunError(
            "{} is a Strict Open XML workbook, which cannot be added to. Open it and save it as an "
            "ordinary Excel workbook.",
            package_.name());
    if (package_.linksTo("", "origin"))
        throw RunError("{} is signed, and a change would break its signature. Remove that first.",
                       package_.name());
    if (!root.child("sheets") || root.child("sheets")->children.size() != old_->sheets().size())
        failAsDamagedWorkbook(package_.name(), "its list of sheets is out of place");
    return part;
}

XmlElement& WorkbookEdit::openStyles() {
    const std::vector<std::string> parts = package_.linkedParts(mainPart_, "styles");
    if (!parts.empty())
        return package_.edit(parts.front());
    const std::string part = package_.declare(mainPart_, "styles", "styles", "styles").part;
    package_.put(part, fmt::format(R"(<styleSheet xmlns="{}"/>)", spreadsheetNamespace));
    return package_.edit(part);
}

WrittenSheet& WorkbookEdit::addSheet(WrittenSheet sheet, bool takesLoneSheet) {
    std::list<XmlElement>& listed = main_.child("sheets")->children;
    const std::span<const SheetEntry> old = old_ ? old_->sheets() : std::span<const SheetEntry>();
    size_t place = std::ranges::find(old, foldedName(sheet.name),
                                     [](const SheetEntry& entry) { return foldedName(entry.name); }) -
                   old.begin();
    if (place == old.size() && takesLoneSheet) {
        checkRenaming(old.front());
        place = 0;
    }
    if (place == old.size() || std::ranges::count(placed_, place, &Placed::place) > 0) {
        SheetFrame frame(package_, listNewSheet(sheet.name));
        return placed_.emplace_back(Placed{std::move(sheet), listed.size() - 1, std::move(frame)}).sheet;
    }
    SheetFrame frame(package_, *old_, old[place], sheet);
    std::next(listed.begin(), static_cast<ptrdiff_t>(place))->set("name", sheet.name);
    return placed_.emplace_back(Placed{std::move(sheet), place, std::move(frame)}).sheet;
}

/// Charts and defined names refer to a sheet by its name.
void WorkbookEdit::checkRenaming(const SheetEntry& sheet) {
    const XmlElement* names = main_.child("definedNames");
    if (package_.linksTo(sheet.part, "drawing") ||
        (names && !std::ranges::all_of(names->children, namesFilter)))
        throw RunError(
            "the only sheet of {} has charts, pictures or defined names. Set {} to {} to replace its "
            "cells, or to another name to add a sheet.",
            package_.name(), SettingKey{"sheet"}, inQuotes(sheet.name));
}

/// Gives the name of its part.
std::string WorkbookEdit::listNewSheet(const std::string& name) {
    XmlElement& sheets = *main_.child("sheets");
    uint32_t id = 0;
    for (const XmlElement& sheet : sheets.children)
        id = std::max(id, indexIn(sheet["sheetId"]).value_or(0));
    const Package::NewPart added = package_.declare(mainPart_, "worksheets/sheet", "worksheet", "worksheet");
    sheets.append(fmt::format(
        R"(<sheet name="{}" sheetId="{}"{} r:id="{}"/>)", xmlText(name), id + 1,
        main_["r"] == linkNamespace ? "" : fmt::format(R"( xmlns:r="{}")", linkNamespace), added.linkId));
    return added.part;
}

void WorkbookEdit::write(ZipWriter& zip) {
    std::set<size_t> replaced;
    for (Placed& placed : placed_) {
        placed.frame.fill(placed.sheet);
        nameFilter(placed);
        if (old_ && placed.place < old_->sheets().size())
            replaced.insert(placed.place);
    }
    if (!replaced.empty())
        outdateDependents(replaced);
    package_.write(zip);
}

/// Excel keeps the range of a sheet's filter under a hidden name too.
void WorkbookEdit::nameFilter(const Placed& placed) {
    const auto isOld = [&](const XmlElement& name) {
        return namesFilter(name) && indexIn(name["localSheetId"]) == placed.place;
    };
    if (XmlElement* names = main_.child("definedNames");
        names && names->children.remove_if(isOld) > 0 && names->children.empty())
        main_.remove("definedNames");
    const WrittenSheet& sheet = placed.sheet;
    if (sheet.hasFilter && !placed.frame.hasTable())
        main_.ensure("<definedNames/>", workbookOrder)
            .append(fmt::format(
                R"(<definedName name="{}" localSheetId="{}" hidden="1">{}!$A$1:${}${}</definedName>)",
                filterName, placed.place, xmlText(quotedSheetName(sheet.name)),
                columnLetters(sheet.columns.size()), sheet.rows));
}

void WorkbookEdit::outdateDependents(const std::set<size_t>& replaced) {
    // It may list formulas that are gone, which Excel takes for damage. Excel makes a new one.
    package_.removeLinked(mainPart_, "calcChain");
    // The old texts need not linger where no sheet is left to use them.
    if (replaced.size() == old_->sheets().size() && !package_.linksTo(mainPart_, "revisionHeaders"))
        package_.removeLinked(mainPart_, "sharedStrings");
    ChangedCells changed(*old_, main_.child("definedNames"));
    if (clearStaleFormulas(*old_, replaced, changed, package_))
        main_.ensure("<calcPr/>", workbookOrder).set("fullCalcOnLoad", "1");
    for (const std::string& part : package_.linkedParts(mainPart_, "pivotCacheDefinition")) {
        XmlElement& cache = package_.edit(part);
        if (changed.touches(changed.inputsOf(sourceOf(cache), 0)))
            cache.set("refreshOnLoad", "1");
    }
}

}
