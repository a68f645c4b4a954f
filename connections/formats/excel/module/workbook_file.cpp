#include "connections/formats/excel/module/workbook_file.h"

#include "connections/formats/excel/module/workbook.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr std::string_view linkNamespace =
    "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

std::string stylesXml() {
    constexpr size_t firstCustomId = 164;
    std::vector<std::string> codes{R"(yyyy\-mm\-dd)"};
    for (const char* ending : {"", ".000", "\"Z\"", ".000\"Z\""})
        codes.push_back(fmt::format(R"(yyyy\-mm\-dd\ hh:mm:ss{})", ending));
    codes.insert(codes.end(), {"hh:mm:ss", "hh:mm:ss.000", "[h]:mm:ss", "[h]:mm:ss.000"});
    for (size_t decimals = 0; decimals <= mostStyledDecimals; ++decimals)
        codes.push_back(decimals == 0 ? "0" : "0." + std::string(decimals, '0'));
    std::string formats;
    std::string styles = R"(<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>)"
                         R"(<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>)"
                         R"(<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0" quotePrefix="1"/>)";
    for (size_t index = 0; index < codes.size(); ++index) {
        formats += fmt::format(R"(<numFmt numFmtId="{}" formatCode="{}"/>)", firstCustomId + index,
                               xmlText(codes[index]));
        styles += fmt::format(
            R"(<xf numFmtId="{}" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>)",
            firstCustomId + index);
    }
    return fmt::format(
        R"(<styleSheet xmlns="{0}"><numFmts count="{1}">{2}</numFmts><fonts count="2"><font>{3}</font>)"
        R"(<font><b/>{3}</font></fonts><fills count="2"><fill><patternFill patternType="none"/></fill><fill>)"
        R"(<patternFill patternType="gray125"/></fill></fills><borders count="1"><border><left/><right/><top/>)"
        R"(<bottom/><diagonal/></border></borders><cellStyleXfs count="1"><xf numFmtId="0" fontId="0" )"
        R"(fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="{4}">{5}</cellXfs><cellStyles count="1">)"
        R"(<cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
        spreadsheetNamespace, codes.size(), formats,
        R"(<sz val="11"/><name val="Calibri"/><family val="2"/>)", DateStyle + codes.size(), styles);
}

std::string linkXml(size_t id, std::string_view kind, std::string_view part) {
    return fmt::format(R"(<Relationship Id="rId{}" Type="{}/{}" Target="{}"/>)", id, linkNamespace, kind,
                       part);
}

std::string linksXml(std::string_view links) {
    return fmt::format(
        R"(<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>)",
        links);
}

std::string contentTypeXml(std::string_view part, std::string_view kind) {
    return fmt::format(
        R"(<Override PartName="/xl/{}" )"
        R"(ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
        part, kind);
}

std::string sheetPart(size_t number) {
    return fmt::format("worksheets/sheet{}.xml", number);
}

}

WorkbookFile::Sheet& WorkbookFile::addSheet(const std::string& name, bool replacesAll) {
    replacesAll_ = replacesAll_ || replacesAll;
    Sheet& sheet = sheets_.emplace_back();
    sheet.name = name;
    return sheet;
}

void WorkbookFile::checkOldSheets() const {
    std::error_code absent;
    if (replacesAll_ || OutputFile::isWrittenInPlace(path_) || !std::filesystem::exists(path_, absent) ||
        std::filesystem::file_size(path_, absent) == 0)
        return;
    std::vector<SheetEntry> old;
    try {
        old = Workbook(std::make_shared<InputFile>(path_)).sheets();
    } catch (const RunError&) {
        throw RunError("{} cannot be read as a workbook, and may have sheets that would be lost. Write to "
                       "another file, or set \"dropOtherSheets\".",
                       path_);
    }
    std::vector<std::string> names;
    for (const Sheet& sheet : sheets_)
        names.push_back(sheet.name.empty() && old.size() == 1 ? old.front().name : sheet.shownName());
    for (const SheetEntry& sheet : old) {
        if (!findName(sheet.name, names))
            throw RunError(
                "{} has a sheet {} that would be lost, since the whole workbook is replaced. Write to "
                "another file, or set \"dropOtherSheets\".",
                path_, inQuotes(sheet.name));
    }
}

void WorkbookFile::prepare() {
    checkOldSheets();
    std::string types = contentTypeXml("workbook.xml", "sheet.main") + contentTypeXml("styles.xml", "styles");
    std::string links = linkXml(sheets_.size() + 1, "styles", "styles.xml");
    std::string entries;
    for (size_t number = 1; number <= sheets_.size(); ++number) {
        types += contentTypeXml(sheetPart(number), "worksheet");
        links += linkXml(number, "worksheet", sheetPart(number));
        entries += fmt::format(R"(<sheet name="{0}" sheetId="{1}" r:id="rId{1}"/>)",
                               xmlText(sheets_[number - 1].shownName()), number);
    }
    addPart(
        "[Content_Types].xml",
        R"(<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" )"
        R"(ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
        R"(<Default Extension="xml" ContentType="application/xml"/>)" +
            types + "</Types>");
    addPart("_rels/.rels", linksXml(linkXml(1, "officeDocument", "xl/workbook.xml")));
    addPart("xl/workbook.xml", fmt::format(R"(<workbook xmlns="{}" xmlns:r="{}"><bookViews><workbookView/>)"
                                           R"(</bookViews><sheets>{}</sheets></workbook>)",
                                           spreadsheetNamespace, linkNamespace, entries));
    addPart("xl/_rels/workbook.xml.rels", linksXml(links));
    addPart("xl/styles.xml", stylesXml());
    for (size_t number = 1; number <= sheets_.size(); ++number)
        addPart("xl/" + sheetPart(number), sheets_[number - 1].head, &sheets_[number - 1]);

    write(directory_ + "PK\x05\x06" + littleEndian(0, 4) + littleEndian(parts_, 2) + littleEndian(parts_, 2) +
          littleEndian(directory_.size(), 4) + littleEndian(written_, 4) + littleEndian(0, 2));
    file_.prepare();
}

/// libzip would compress on one thread, and seek in what may be a pipe. With every size known beforehand, a
/// part needs only these two headers.
void WorkbookFile::addPart(const std::string& name, std::string_view xml, const Sheet* followedBy) {
    constexpr uint64_t version = 20;
    constexpr uint64_t deflateMethod = 8;
    constexpr uint64_t firstDayOf1980 = 0x21;
    DeflatedPiece piece(std::string(xmlDeclaration) += xml);
    const uint64_t bodySize = followedBy ? followedBy->body.size() : 0;
    if (followedBy)
        piece.sum.append(followedBy->bodySum);
    else
        piece.bytes += lastDeflateBlock;
    const std::string fields =
        littleEndian(version, 2) + littleEndian(0, 2) + littleEndian(deflateMethod, 2) + littleEndian(0, 2) +
        littleEndian(firstDayOf1980, 2) + littleEndian(piece.sum.checksum, 4) +
        littleEndian(piece.bytes.size() + bodySize, 4) + littleEndian(piece.sum.size, 4) +
        littleEndian(name.size(), 2) + littleEndian(0, 2);
    directory_ += "PK\x01\x02" + littleEndian(version, 2) + fields + littleEndian(0, 10) +
                  littleEndian(written_, 4) + name;
    ++parts_;
    write("PK\x03\x04" + fields + name + piece.bytes);
    std::string step;
    for (uint64_t done = 0; done < bodySize; done += step.size()) {
        step.resize(std::min<uint64_t>(bodySize - done, 1 << 20));
        followedBy->body.read(done, step.data(), step.size());
        write(step);
    }
}

void WorkbookFile::write(std::string_view bytes) {
    written_ += bytes.size();
    if (written_ > mostWrittenBytes)
        throw RunError("{} would be larger than {} MB. Write its sheets to several workbooks, or write CSV.",
                       path_, mostWrittenBytes >> 20);
    file_.write(bytes);
}

}
