#include "connections/formats/excel/module/sheet_frame.h"

#include "connections/formats/excel/module/xml_blocks.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr std::string_view sheetOrder[] = {
    "sheetPr",     "dimension",       "sheetViews",      "sheetFormatPr", "cols",      "sheetData",
    "sheetCalcPr", "sheetProtection", "protectedRanges", "scenarios",     "autoFilter"};
constexpr std::string_view rowsEnd = "</sheetData>";

XmlElement readFrame(const Workbook& workbook, const std::string& part) {
    const ZipArchive& archive = workbook.archive();
    XmlBlocks blocks(workbook.openSheet(part), "sheetData", "row", 64 << 10, archive.name());
    // A sheet that an earlier run wrote need not be inflated only to find its end.
    std::string trailer = archive.storedEndOf(part);
    if (!trailer.starts_with(rowsEnd)) {
        while (blocks.next()) {
        }
        trailer = blocks.trailer();
    }
    XmlElement root = XmlElement::parse(blocks.leader() + trailer, archive.name());
    if (!root.child("sheetData"))
        failAsDamagedWorkbook(archive.name(), "the rows of a sheet are out of place");
    return root;
}

/// Excel repairs a workbook in which a table's columns are not the cells of its header. Formulas and pivot
/// tables use their names, so they can only be added to.
bool canTakeColumns(const XmlElement& table, const std::vector<std::string>& columns) {
    constexpr size_t longestName = 255;
    const XmlElement* listed = table.child("tableColumns");
    if (!listed || listed->children.size() > columns.size())
        return false;
    auto wanted = columns.begin();
    std::set<std::string> names;
    for (const XmlElement& column : listed->children) {
        std::string name(column["name"]);
        decodeOfficeEscapes(name);
        if (name != *wanted++)
            return false;
        names.insert(foldedName(name));
    }
    return std::all_of(wanted, columns.end(), [&](const std::string& name) {
        return !name.empty() && name.size() <= longestName &&
               name.find_first_of("\t\n") == std::string::npos && names.insert(foldedName(name)).second;
    });
}

/// Why the table cannot be stretched over the new rows, or empty.
std::string_view obstacleIn(const XmlElement& table, const std::vector<std::string>& columns) {
    if (!table["tableType"].empty() && table["tableType"] != "worksheet")
        return "is filled by a query";
    if (!table["ref"].starts_with("A1:") || table["headerRowCount"] == "0")
        return "has no header that starts in A1";
    if (indexIn(table["totalsRowCount"]).value_or(0) > 0)
        return "has a totals row";
    return canTakeColumns(table, columns) ? "" : "has other columns than the input";
}

std::string rangeOf(const WrittenSheet& sheet, uint32_t leastRows = 1) {
    return fmt::format("A1:{}{}", columnLetters(sheet.columns.size()), std::max(sheet.rows, leastRows));
}

}

SheetFrame::SheetFrame(Package& package, std::string part)
    : package_(package), part_(std::move(part)),
      root_(XmlElement::parse(fmt::format(R"({}<worksheet xmlns="{}"><sheetData/></worksheet>)",
                                          xmlDeclaration, spreadsheetNamespace),
                              package.name())) {}

SheetFrame::SheetFrame(Package& package, const Workbook& old, const SheetEntry& entry, WrittenSheet& sheet)
    : package_(package), part_(entry.part) {
    const std::string place = fmt::format("sheet {} of {}", inQuotes(entry.name), package.name());
    const auto refuse = [&](std::string_view what) {
        throw RunError("{} {}. Set {} to another name, or change that sheet in Excel. {} replaces the whole "
                       "workbook.",
                       place, what, SettingKey{"sheet"}, SettingKey{"dropOtherSheets"});
    };
    if (part_.empty())
        refuse("has no cells to replace; it may be a chart");
    if (package.linksTo(part_, "pivotTable"))
        refuse("has a pivot table, which the rows would overwrite");
    if (package.linksTo(part_, "queryTable") || package.linksTo(part_, "tableSingleCells"))
        refuse("has cells that are filled by a query, which the rows would overwrite");
    const std::vector<std::string> tables = package.linkedParts(part_, "table");
    if (tables.size() > 1)
        refuse("has several tables, which the rows would overwrite");
    if (!tables.empty()) {
        table_ = &package.edit(tables.front());
        if (const std::string_view obstacle = obstacleIn(*table_, sheet.columns); !obstacle.empty())
            refuse(fmt::format("has the table {}, which cannot take the rows since it {}",
                               inQuotes((*table_)["displayName"]), obstacle));
    }
    if (package.linksTo(part_, "comments"))
        sheet.warnings.push_back(
            fmt::format("{} has comments, which stay in their cells and may now be beside "
                        "other rows. Check them, or keep them on another sheet.",
                        place));
    root_ = readFrame(old, part_);
}

void SheetFrame::fill(WrittenSheet& sheet) {
    forgetOldCells();
    root_.ensure("<dimension/>", sheetOrder).set("ref", rangeOf(sheet));
    freezeHeader();
    fitColumns(sheet.widths);
    if (table_)
        fitTable(sheet);
    else if (sheet.hasFilter)
        root_.ensure("<autoFilter/>", sheetOrder).set("ref", rangeOf(sheet));
    auto [head, tail] = root_.around(*root_.child("sheetData"));
    // The rows are written without a prefix.
    head += root_.prefix().empty() ? "<sheetData>"
                                   : fmt::format(R"(<sheetData xmlns="{}">)", spreadsheetNamespace);
    package_.put(part_, LargePart{std::move(head), std::move(sheet.body), std::string(rowsEnd) + tail});
}

/// These would hide new values, or give them the links of the old ones.
void SheetFrame::forgetOldCells() {
    if (const XmlElement* links = root_.child("hyperlinks")) {
        std::set<std::string> ids;
        for (const XmlElement& link : links->children)
            ids.emplace(link["id"]);
        package_.unlink(part_, ids);
    }
    for (const char* name : {"hyperlinks", "mergeCells", "autoFilter", "sortState"})
        root_.remove(name);
    if (XmlElement* properties = root_.child("sheetPr"))
        properties->unset("filterMode");
}

void SheetFrame::freezeHeader() {
    XmlElement& view =
        root_.ensure("<sheetViews/>", sheetOrder).ensure(R"(<sheetView workbookViewId="0"/>)", {});
    if (view.child("pane"))
        return;
    view.unset("topLeftCell");
    view.remove("selection");
    view.ensure(R"(<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>)", {});
}

/// A column that is too narrow would show #### for a number.
void SheetFrame::fitColumns(const std::vector<size_t>& widths) {
    XmlElement& columns = root_.ensure("<cols/>", sheetOrder);
    std::vector<double> fitted(widths.begin(), widths.end());
    std::list<XmlElement> further;
    for (XmlElement& old : columns.children) {
        const size_t first = std::max(indexIn(old["min"]).value_or(1), 1U);
        const size_t last = indexIn(old["max"]).value_or(0);
        double width = 0;
        const std::string_view written = old["width"];
        std::from_chars(written.data(), written.data() + written.size(), width);
        for (size_t column = first; column <= std::min(last, fitted.size()); ++column)
            fitted[column - 1] = std::max(fitted[column - 1], width);
        if (last > fitted.size())
            further.emplace_back(std::move(old))
                .set("min", std::to_string(std::max(first, fitted.size() + 1)));
    }
    columns.children.clear();
    for (size_t column = 0; column < fitted.size(); ++column)
        columns.append(fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", column + 1,
                                   fitted[column]));
    columns.children.splice(columns.children.end(), further);
}

void SheetFrame::fitTable(const WrittenSheet& sheet) {
    // A table has a row under its header, even if that is empty.
    const std::string range = rangeOf(sheet, 2);
    table_->set("ref", range);
    table_->unset("insertRow");
    table_->remove("sortState");
    if (sheet.hasFilter || table_->child("autoFilter")) {
        XmlElement& filter = table_->ensure("<autoFilter/>", {});
        filter.set("ref", range);
        filter.children.clear();
    }
    XmlElement& columns = *table_->child("tableColumns");
    uint32_t id = 0;
    for (const XmlElement& column : columns.children)
        id = std::max(id, indexIn(column["id"]).value_or(0));
    for (size_t column = columns.children.size(); column < sheet.columns.size(); ++column)
        columns.append(
            fmt::format(R"(<tableColumn id="{}" name="{}"/>)", ++id, xmlText(sheet.columns[column])));
    columns.set("count", std::to_string(sheet.columns.size()));
}

}
