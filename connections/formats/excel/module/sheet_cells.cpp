#include "connections/formats/excel/module/sheet_cells.h"

#include "connections/formats/excel/module/plain_xml.h"
#include "runtime/values/time_text.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

bool refersAbove(std::string_view reference, CellPlace place) {
    const std::optional<CellRange> range = CellRange::ofReference(reference);
    return range && range->first.column == place.column && range->last.column == place.column &&
           range->last.row < place.row;
}

/// Such as SUM(B2:B9) or SUBTOTAL(9,B2:B9), in a cell further down that column.
bool callsOnCellsAbove(std::string_view formula, std::initializer_list<std::string_view> calls,
                       CellPlace place) {
    if (!formula.ends_with(')') ||
        std::ranges::none_of(calls, [&](std::string_view call) { return formula.starts_with(call); }))
        return false;
    formula.remove_suffix(1);
    return refersAbove(formula.substr(formula.find(formula.starts_with("SUB") ? ',' : '(') + 1), place);
}

/// Such as B4-B7 or B2+B3+B4.
bool combinesCellsAbove(std::string_view formula, CellPlace place) {
    size_t sign = formula.find_first_of("+-");
    if (sign == std::string_view::npos)
        return false;
    for (; sign != std::string_view::npos; sign = formula.find_first_of("+-")) {
        if (!refersAbove(formula.substr(0, sign), place))
            return false;
        formula.remove_prefix(sign + 1);
    }
    return refersAbove(formula, place);
}

class RowsHandler final : public XmlHandler {
public:
    RowsHandler(const std::shared_ptr<const CellContext>& context, const CellRange& range,
                const SheetBlock& block)
        : context_(*context), range_(range), row_(block.rowBefore) {
        found.memory = makeColumn({Type::Text}, 0);
        found.memory->hold(context);
        found.cells.reserve(block.xml.size() / 32);
    }

    void start(std::string_view name, XmlAttributes attributes) override {
        if (name == "c")
            startCell(attributes);
        else if (name == "v")
            inValue_ = hasValue_ = true;
        else if (name == "row")
            startRow(attributeOf(attributes, "r"));
        else if (name == "f")
            inFormula_ = hasFormula_ = true;
        else if (name == "is")
            type_ = CellType::Inline;
        else
            inline_.start(name);
    }

    void text(std::string_view part) override {
        if (inValue_)
            value_ += part;
        else if (inFormula_)
            formula_ += part;
        else
            inline_.text(part);
    }

    void end(std::string_view name) override {
        if (name == "v")
            inValue_ = false;
        else if (name == "c")
            endCell();
        else if (name == "row")
            endRow();
        else if (name == "f")
            inFormula_ = false;
        else
            inline_.end(name);
    }

    SheetCells found;

private:
    enum class CellType : uint8_t { Number, Shared, Inline, FormulaText, Bool, Failure, IsoDate };

    void startRow(std::string_view number) {
        const uint32_t row = number.empty() ? row_ + 1 : indexIn(number).value_or(0);
        if (row <= row_)
            failAsDamagedWorkbook(context_.name, fmt::format("the row after row {} is out of order", row_));
        row_ = row;
        column_ = 0;
    }

    void endRow() {
        const size_t begin = found.rows.empty() ? 0 : found.rows.back().end;
        if (std::ranges::all_of(std::span(found.cells).subspan(begin), &SheetCell::isBlank))
            found.cells.resize(begin);
        else
            found.rows.push_back({row_, static_cast<uint32_t>(found.cells.size())});
    }

    void startCell(XmlAttributes attributes) {
        uint32_t column = column_ + 1;
        style_ = 0;
        type_ = CellType::Number;
        hasFormula_ = hasValue_ = false;
        value_.clear();
        formula_.clear();
        for (const auto& [name, value] : attributes) {
            if (name == "r")
                column = parseCellPlace(value).value_or(CellPlace()).column;
            else if (name == "s")
                style_ = indexIn(value).value_or(0);
            else if (name == "t")
                type_ = value == "s"   ? CellType::Shared
                        : value == "n" ? CellType::Number
                        : value == "b" ? CellType::Bool
                        : value == "e" ? CellType::Failure
                        : value == "d" ? CellType::IsoDate
                                       : CellType::FormulaText;
        }
        if (column <= column_ || column > mostSheetColumns)
            failAsDamagedWorkbook(context_.name, fmt::format("a cell of row {} is out of place", row_));
        column_ = column;
    }

    void endCell() {
        const std::string_view inlineText = type_ == CellType::Inline ? inline_.takeInto(*found.memory) : "";
        if (!range_.holds({column_, row_}))
            return;
        const size_t before = found.cells.size();
        if (type_ == CellType::Inline) {
            add(inlineText);
        } else if (type_ == CellType::FormulaText && hasValue_) {
            decodeOfficeEscapes(value_);
            add(found.memory->keepText(value_));
        } else if (const std::string_view value = trimAscii(value_); !value.empty()) {
            addValue(value);
        } else if (hasFormula_) {
            add(found.memory->keepText("=…"), SheetCell::Kind::Uncalculated);
        }
        if (hasFormula_ && found.cells.size() > before) {
            SheetCell& cell = found.cells.back();
            if (cell.kind != SheetCell::Kind::Uncalculated)
                cell.formula =
                    value_ == "0" || value_ == "0.0" ? SheetCell::Formula::Zero : SheetCell::Formula::Other;
            const CellPlace place{column_, row_};
            cell.sumsColumn = callsOnCellsAbove(formula_, {"SUM(", "SUBTOTAL("}, place);
            cell.restatesColumn =
                combinesCellsAbove(formula_, place) ||
                callsOnCellsAbove(formula_, {"AVERAGE(", "MEDIAN(", "MIN(", "MAX(", "COUNT(", "COUNTA("},
                                  place);
        }
    }

    void addValue(std::string_view value) {
        Column& memory = *found.memory;
        if (type_ == CellType::Shared) {
            const uint32_t index = indexIn(value).value_or(UINT32_MAX);
            if (index >= context_.strings.size())
                failOnValue(value, "a shared string");
            add(context_.strings[index]);
        } else if (type_ == CellType::Bool) {
            add(memory.keepText(value == "1" || equalIgnoringAsciiCase(value, "true") ? "true" : "false"),
                SheetCell::Kind::Formatted);
        } else if (type_ == CellType::Failure) {
            // The one error that means "no value".
            if (value != "#N/A")
                add(memory.keepText(value), SheetCell::Kind::Failure);
        } else if (type_ == CellType::IsoDate) {
            addIsoDate(value);
        } else {
            static const NumberFormat general;
            const NumberFormat& format =
                style_ < context_.formats.size() ? context_.formats[style_] : general;
            const auto [end, isNumber] =
                format.spell(value, context_.epoch, memory.startText(value.size() + NumberFormat::room));
            // Some programs write NaN or INF as a number.
            if (!end)
                return add(memory.keepText(value), SheetCell::Kind::Failure);
            add(memory.finishText(end), isNumber ? SheetCell::Kind::Number : SheetCell::Kind::Formatted);
            if (isNumber && style_ < context_.unitOfStyle.size())
                found.cells.back().unit = context_.unitOfStyle[style_];
        }
    }

    void addIsoDate(std::string_view value) {
        Column& memory = *found.memory;
        const std::optional<ParsedTime> time = parseTime(value, {});
        if (!time || time->hasZone || !time->hasTime)
            add(memory.keepText(value), SheetCell::Kind::Formatted);
        else
            add(memory.finishText(writeValue(memory.startText(maxSpelledSize), Timestamp{time->micros})),
                SheetCell::Kind::Formatted);
    }

    void add(std::string_view text, SheetCell::Kind kind = SheetCell::Kind::String) {
        if (!text.empty())
            found.cells.push_back({text, column_, kind});
    }

    [[noreturn]] void failOnValue(std::string_view value, std::string_view wanted) const {
        failAsDamagedWorkbook(context_.name, fmt::format("{} in cell {}{} is not {}", inQuotes(value),
                                                         columnLetters(column_), row_, wanted));
    }

    const CellContext& context_;
    const CellRange& range_;
    uint32_t row_;
    uint32_t column_ = 0;
    uint32_t style_ = 0;
    CellType type_ = CellType::Number;
    bool hasFormula_ = false;
    bool hasValue_ = false;
    bool inValue_ = false;
    bool inFormula_ = false;
    std::string value_;
    std::string formula_;
    RichText inline_;
};

/// The attribute `r` of the tag that the text starts with.
std::optional<uint32_t> rowNumberOf(std::string_view xml) {
    const std::string_view tag = xml.substr(0, xml.find('>'));
    for (size_t at = 1; (at = tag.find('r', at + 1)) != std::string_view::npos;) {
        const size_t quote = tag.find_first_not_of(" \t\r\n=", at + 1);
        if (isAsciiSpace(tag[at - 1]) && quote < tag.size() && (tag[quote] == '"' || tag[quote] == '\''))
            return indexIn(tag.substr(quote + 1, tag.find(tag[quote], quote + 1) - quote - 1));
    }
    return std::nullopt;
}

}

SheetReader::SheetReader(const Workbook& workbook, const std::string& part,
                         std::shared_ptr<const CellContext> context, const CellRange& range,
                         size_t blockBytes, bool quick)
    : blocks_(workbook.openSheet(part), "sheetData", "row", blockBytes, context->name),
      context_(std::move(context)), range_(range), quick_(quick) {}

std::optional<SheetBlock> SheetReader::next() {
    std::optional<std::string> xml = rowsCut_ < range_.last.row ? blocks_.next() : std::nullopt;
    if (!xml)
        return std::nullopt;
    const uint32_t before = std::exchange(rowsCut_, lastRowOf(*xml));
    return SheetBlock{std::move(*xml), before, rowsCut_};
}

std::vector<CellRange> SheetReader::readMerges() {
    while (blocks_.next()) {
    }
    std::string copy;
    const std::string_view xml = onlyMarkup(blocks_.trailer(), copy);
    std::vector<CellRange> merges;
    ElementVisitor visitor([&](std::string_view, std::string_view name, XmlAttributes attributes) {
        const std::optional<CellRange> range = CellRange::ofReference(attributeOf(attributes, "ref"));
        if (name == "mergeCell" && range && range->last.row > range->first.row)
            merges.push_back(*range);
    });
    constexpr std::string_view element = "mergeCells";
    const size_t open = xml.find(element);
    if (const size_t close = open == std::string_view::npos ? open : xml.find(element, open + 1);
        close != std::string_view::npos) {
        const size_t start = xml.rfind('<', open);
        parseXml({xml.substr(start, xml.find('>', close) + 1 - start)}, visitor, context_->name);
    }
    return merges;
}

/// A row need not state its number, and then follows the one before it.
uint32_t SheetReader::lastRowOf(std::string_view xml) const {
    std::string copy;
    xml = onlyMarkup(xml, copy);
    uint32_t unnumbered = 0;
    for (size_t at = xml.size(); (at = blocks_.lastItem(xml, at)) != std::string_view::npos; ++unnumbered) {
        if (const std::optional<uint32_t> number = rowNumberOf(xml.substr(at)))
            return *number + unnumbered;
    }
    return rowsCut_ + unnumbered;
}

SheetCells SheetReader::parse(const SheetBlock& block) const {
    return parseXmlElements(block.xml, quick_, context_->name,
                            [&] { return RowsHandler(context_, range_, block); })
        .found;
}

}
