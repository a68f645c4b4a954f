#include "connections/formats/excel/module/workbook.h"

#include "connections/formats/excel/module/plain_xml.h"
#include "connections/formats/excel/module/xml_blocks.h"
#include "runtime/scheduler/in_order.h"
#include "runtime/text/names.h"
#include "runtime/values/amount_text.h"

#include <algorithm>
#include <thread>

namespace rowflow {
namespace {

// What a part may unpack to. A sheet is read as a stream; the strings are held in memory.
constexpr uint64_t mostSheetBytes = uint64_t{8} << 30;
constexpr uint64_t mostStringsBytes = 1 << 30;

bool isTrueAttribute(XmlAttributes attributes, std::string_view name) {
    return isXmlTrue(attributeOf(attributes, name));
}

class StringsHandler final : public XmlHandler {
public:
    void start(std::string_view name, XmlAttributes) override { text_.start(name); }
    void text(std::string_view part) override { text_.text(part); }
    void end(std::string_view name) override {
        text_.end(name);
        if (name == "si")
            strings.push_back(text_.takeInto(*memory));
    }

    std::vector<std::string_view> strings;
    std::shared_ptr<Column> memory = makeColumn({Type::Text}, 0);

private:
    RichText text_;
};

}

Workbook::Workbook(std::shared_ptr<const InputFile> file) : archive_(std::move(file)) {
    const std::string main = archive_.has("_rels/.rels") ? partOfKind(linksOf(""), "officeDocument") : "";
    if (main.ends_with(".bin") || archive_.has("content.xml"))
        throw RunError("{} is in the {} format. Open it and save it as .xlsx.", archive_.name(),
                       main.ends_with(".bin") ? "binary .xlsb" : "OpenDocument");
    ElementVisitor visitor([this](std::string_view parent, std::string_view name, XmlAttributes attributes) {
        if (name == "workbookPr" && isTrueAttribute(attributes, "date1904"))
            epoch_ = epochOf1904;
        if (name == "calcPr")
            asksToBeCalculated_ = isTrueAttribute(attributes, "fullCalcOnLoad") ||
                                  (!attributeOf(attributes, "calcCompleted").empty() &&
                                   !isTrueAttribute(attributes, "calcCompleted"));
        if (name != "sheet" || parent != "sheets")
            return;
        const PartLink& link = links_[std::string(attributeOf(attributes, "id"))];
        sheets_.push_back({std::string(attributeOf(attributes, "name")),
                           link.kind == "worksheet" ? link.part : "",
                           attributeOf(attributes, "state").ends_with("idden")});
        decodeOfficeEscapes(sheets_.back().name);
    });
    if (!main.empty()) {
        links_ = linksOf(main);
        parsePart(main, visitor);
    }
    if (std::ranges::all_of(sheets_, &std::string::empty, &SheetEntry::part))
        throw RunError("{} is an archive with no sheet of cells in it. Choose an .xlsx workbook.",
                       archive_.name());
}

void Workbook::parsePart(const std::string& part, XmlHandler& handler) const {
    parseXml({archive_.contentOf(part)}, handler, archive_.name());
}

std::map<std::string, PartLink> Workbook::linksOf(const std::string& part) const {
    std::map<std::string, PartLink> links;
    ElementVisitor visitor([&](std::string_view, std::string_view name, XmlAttributes attributes) {
        if (name == "Relationship")
            links[std::string(attributeOf(attributes, "Id"))] =
                linkFrom(part, attributeOf(attributes, "Type"), attributeOf(attributes, "Target"));
    });
    parsePart(linksPartOf(part), visitor);
    return links;
}

std::string Workbook::partOfKind(const std::map<std::string, PartLink>& links, std::string_view kind) {
    for (const auto& [id, link] : links) {
        if (link.kind == kind)
            return link.part;
    }
    return {};
}

const SheetEntry& Workbook::findSheet(const std::string& wanted) const {
    std::vector<std::string> names;
    for (const SheetEntry& sheet : sheets_)
        names.push_back(sheet.name);
    if (wanted.empty())
        return *std::ranges::min_element(
            sheets_, {}, [](const SheetEntry& sheet) { return std::pair(sheet.part.empty(), sheet.hidden); });
    const size_t found = findName(wanted, names).value_or(size_t{indexIn(wanted).value_or(0)} - 1);
    if (found >= sheets_.size())
        throw SettingError("sheet", fmt::format("{} has no sheet {}. {}", archive_.name(), inQuotes(wanted),
                                                suggestName(wanted, names)));
    if (sheets_[found].part.empty())
        throw SettingError("sheet",
                           fmt::format("{} in {} has no cells; it may be a chart. Choose another sheet.",
                                       inQuotes(names[found]), archive_.name()));
    return sheets_[found];
}

std::vector<DeclaredTable> Workbook::tablesOf(const SheetEntry& sheet) const {
    std::vector<DeclaredTable> tables;
    if (sheet.part.empty() || !archive_.has(linksPartOf(sheet.part)))
        return tables;
    ElementVisitor visitor([&](std::string_view parent, std::string_view name, XmlAttributes attributes) {
        const std::optional<CellRange> range = CellRange::ofReference(attributeOf(attributes, "ref"));
        if (parent.empty() && name == "table" && range)
            tables.push_back({std::string(attributeOf(attributes, "displayName")), *range,
                              attributeOf(attributes, "headerRowCount") != "0",
                              std::min(indexIn(attributeOf(attributes, "totalsRowCount")).value_or(0),
                                       range->last.row - range->first.row)});
    });
    for (const auto& [id, link] : linksOf(sheet.part)) {
        if (link.kind == "table" && archive_.has(link.part))
            parsePart(link.part, visitor);
    }
    return tables;
}

std::shared_ptr<const CellContext> Workbook::loadContext(bool quick) const {
    auto context = std::make_shared<CellContext>(CellContext{archive_.name(), epoch_, loadFormats()});
    std::vector<std::string>& units = context->units;
    for (const NumberFormat& format : context->formats) {
        const auto isSame = [&](std::string units) {
            addUnits(units, format.unit());
            return !areSeveralUnits(units);
        };
        const size_t place = std::ranges::find_if(units, isSame) - units.begin();
        const bool isListed = !format.unit().empty() && place < UINT8_MAX;
        if (isListed && place == units.size())
            units.push_back(format.unit());
        context->unitOfStyle.push_back(isListed ? static_cast<uint8_t>(place + 1) : 0);
    }
    loadStrings(*context, quick);
    return context;
}

std::unique_ptr<ByteReader> Workbook::openSheet(const std::string& part) const {
    return archive_.open(part, mostSheetBytes);
}

std::vector<NumberFormat> Workbook::loadFormats() const {
    std::map<int, NumberFormat> custom;
    std::vector<NumberFormat> formats;
    ElementVisitor visitor([&](std::string_view parent, std::string_view name, XmlAttributes attributes) {
        const int id = static_cast<int>(indexIn(attributeOf(attributes, "numFmtId")).value_or(0));
        if (parent == "numFmts" && name == "numFmt")
            custom[id] = NumberFormat(attributeOf(attributes, "formatCode"));
        else if (parent == "cellXfs" && name == "xf")
            formats.push_back(custom.contains(id) ? custom[id] : NumberFormat::builtIn(id));
    });
    if (const std::string part = partOfKind(links_, "styles"); !part.empty())
        parsePart(part, visitor);
    return formats;
}

void Workbook::loadStrings(CellContext& context, bool quick) const {
    // Some programs list the part and leave it out when it would be empty.
    const std::string part = partOfKind(links_, "sharedStrings");
    if (part.empty() || !archive_.has(part))
        return;
    XmlBlocks blocks(archive_.open(part, mostStringsBytes), "sst", "si", 256 << 10, context.name);
    runInOrder(std::thread::hardware_concurrency(), [&]() -> Work {
        std::optional<std::string> block = blocks.next();
        if (!block)
            return {};
        return [&context, quick, xml = std::move(*block)](const std::function<void()>&) -> Completion {
            return [&context,
                    found = parseXmlElements(xml, quick, context.name, [] { return StringsHandler(); })] {
                context.strings.insert(context.strings.end(), found.strings.begin(), found.strings.end());
                context.memory.push_back(found.memory);
            };
        };
    });
}

}
