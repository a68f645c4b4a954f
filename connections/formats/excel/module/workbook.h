#pragma once

#include "connections/formats/excel/module/cell_range.h"
#include "connections/formats/excel/module/number_format.h"
#include "connections/formats/excel/module/part_link.h"
#include "connections/formats/excel/module/xml.h"
#include "connections/formats/excel/module/zip_archive.h"
#include "runtime/columns/column.h"

namespace rowflow {

struct SheetEntry {
    std::string name;
    /// Empty for a chart or whatever else has no cells.
    std::string part;
    bool hidden = false;
};

/// A range that was made a table with Excel's "Format as Table".
struct DeclaredTable {
    std::string name;
    /// With its header and its totals.
    CellRange range;
    bool hasHeader = true;
    uint32_t totalsRows = 0;
};

/// What the cells of all sheets refer to.
struct CellContext {
    /// The workbook's, for messages.
    std::string name;
    Date epoch = epochOf1900;
    /// By a cell's style.
    std::vector<NumberFormat> formats;
    /// The shared strings, and the memory that they lie in.
    std::vector<std::string_view> strings;
    std::vector<ColumnPtr> memory;
    /// Those that the formats show, each once, and for each style its place among them from 1, or 0.
    std::vector<std::string> units;
    std::vector<uint8_t> unitOfStyle;
};

/// The text of one string, shared or inline: all its runs, without their phonetic guides.
class RichText {
public:
    void start(std::string_view name) {
        inGuide_ = inGuide_ || name == "rPh";
        inText_ = name == "t" && !inGuide_;
    }
    void text(std::string_view part) {
        if (inText_)
            text_ += part;
    }
    void end(std::string_view name) {
        inGuide_ = inGuide_ && name != "rPh";
        inText_ = false;
    }

    /// A copy in `memory` of the text so far. What comes next is another string.
    std::string_view takeInto(Column& memory) {
        decodeOfficeEscapes(text_);
        const std::string_view kept = memory.keepText(text_);
        text_.clear();
        return kept;
    }

private:
    std::string text_;
    bool inText_ = false;
    bool inGuide_ = false;
};

/// An .xlsx file, open for reading. Its methods throw RunError. One thread at a time may use it.
class Workbook {
public:
    explicit Workbook(std::shared_ptr<const InputFile> file);

    const ZipArchive& archive() const { return archive_; }
    Date epoch() const { return epoch_; }
    const std::vector<SheetEntry>& sheets() const { return sheets_; }
    /// By its name or number; with no `wanted`, the first that is not hidden. Throws SettingError.
    const SheetEntry& findSheet(const std::string& wanted) const;

    std::vector<DeclaredTable> tablesOf(const SheetEntry& sheet) const;
    /// Libraries that calculate nothing ask for this, and save 0 as the value of each formula.
    bool asksToBeCalculated() const { return asksToBeCalculated_; }

    /// Reads the styles and shared strings. `quick` off takes the plain parser.
    std::shared_ptr<const CellContext> loadContext(bool quick) const;
    std::unique_ptr<ByteReader> openSheet(const std::string& part) const;

private:
    void parsePart(const std::string& part, XmlHandler& handler) const;
    /// By their ids.
    std::map<std::string, PartLink> linksOf(const std::string& part) const;
    static std::string partOfKind(const std::map<std::string, PartLink>& links, std::string_view kind);
    std::vector<NumberFormat> loadFormats() const;
    void loadStrings(CellContext& context, bool quick) const;

    ZipArchive archive_;
    std::map<std::string, PartLink> links_;
    std::vector<SheetEntry> sheets_;
    Date epoch_ = epochOf1900;
    bool asksToBeCalculated_ = false;
};

}
