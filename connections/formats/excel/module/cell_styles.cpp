#include "connections/formats/excel/module/cell_styles.h"

#include "connections/formats/excel/module/xml.h"
#include "runtime/diagnostics/errors.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

constexpr std::string_view listOrder[] = {"numFmts",      "fonts",   "fills",     "borders",
                                          "cellStyleXfs", "cellXfs", "cellStyles"};

/// What Excel needs of every workbook.
constexpr std::string_view leastLists[] = {
    R"(<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts>)",
    (R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
     R"(<fill><patternFill patternType="gray125"/></fill></fills>)"),
    R"(<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>)",
    R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)",
    R"(<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>)",
    R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>)"};

/// From DateStyle on.
std::vector<std::string> usualCodes() {
    std::vector<std::string> codes{R"(yyyy\-mm\-dd)"};
    for (const char* ending : {"", ".000", "\"Z\"", ".000\"Z\""})
        codes.push_back(fmt::format(R"(yyyy\-mm\-dd\ hh:mm:ss{})", ending));
    codes.insert(codes.end(), {"hh:mm:ss", "hh:mm:ss.000", "[h]:mm:ss", "[h]:mm:ss.000"});
    for (size_t decimals = 0; decimals <= mostStyledDecimals; ++decimals)
        codes.push_back(decimals == 0 ? "0" : "0." + std::string(decimals, '0'));
    return codes;
}

uint32_t numberIn(const XmlElement& element, std::string_view attribute) {
    return indexIn(element[attribute]).value_or(0);
}

/// Conditional formats have numbers of their own, from the same series.
uint32_t highestFormatNumber(const XmlElement& element) {
    uint32_t highest = numberIn(element, "numFmtId");
    for (const XmlElement& inner : element.children)
        highest = std::max(highest, highestFormatNumber(inner));
    return highest;
}

/// The same for fonts that differ only in how they are written.
std::set<std::string> lookOf(const XmlElement& font) {
    std::set<std::string> look;
    for (const XmlElement& property : font.children) {
        look.insert(property.name());
        for (const auto& [name, value] : property.attributes()) {
            if (name != "val" || !isXmlTrue(value))
                look.insert(fmt::format("{} {} {}", property.name(), name, value));
        }
    }
    return look;
}

/// The place of the first item that `fits`, or else of the one that `add` appends.
template <class Fits, class Add>
uint32_t placeIn(XmlElement& list, Fits fits, Add add) {
    const size_t place = std::distance(list.children.begin(), std::ranges::find_if(list.children, fits));
    if (place == list.children.size()) {
        add();
        list.set("count", std::to_string(list.children.size()));
    }
    return place;
}

}

CellStyles::CellStyles(XmlElement& list, std::string workbook) : list_(list), workbook_(std::move(workbook)) {
    list_.children.remove_if([](const XmlElement& inner) {
        return inner.children.empty() && std::ranges::count(listOrder, inner.name()) > 0;
    });
    for (const std::string_view least : leastLists)
        list_.ensure(least, listOrder);
    font_ = numberIn(list_.child("cellXfs")->children.front(), "fontId");
    if (font_ >= list_.child("fonts")->children.size())
        font_ = 0;
    usual_[GeneralStyle] = styleNumber(0, font_, false);
    usual_[HeaderStyle] = styleNumber(0, boldFont(), false);
    usual_[QuotedStyle] = styleNumber(0, font_, true);
    size_t style = DateStyle;
    for (const std::string& code : usualCodes())
        usual_[style++] = withFormat(code);
}

uint32_t CellStyles::withFormat(const std::string& code) {
    return styleNumber(formatNumber(code), font_, false);
}

uint32_t CellStyles::formatNumber(const std::string& code) {
    constexpr uint32_t firstCustom = 164;
    XmlElement& formats = list_.ensure("<numFmts/>", listOrder);
    const auto hasCode = [&](const XmlElement& format) {
        std::string written(format["formatCode"]);
        decodeOfficeEscapes(written);
        return written == code;
    };
    const uint32_t place = placeIn(formats, hasCode, [&] {
        formats.append(fmt::format(R"(<numFmt numFmtId="{}" formatCode="{}"/>)",
                                   std::max(firstCustom, highestFormatNumber(list_) + 1), xmlText(code)));
    });
    return numberIn(*std::next(formats.children.begin(), place), "numFmtId");
}

uint32_t CellStyles::boldFont() {
    XmlElement& fonts = *list_.child("fonts");
    XmlElement bold = *std::next(fonts.children.begin(), font_);
    if (bold.name() != "font")
        bold = XmlElement::parse(fmt::format("<{}font/>", fonts.prefix()), workbook_);
    bold.remove("b");
    bold.ensure("<b/>", {});
    const std::set<std::string> look = lookOf(bold);
    return placeIn(
        fonts, [&](const XmlElement& font) { return lookOf(font) == look; },
        [&] { fonts.children.push_back(bold); });
}

uint32_t CellStyles::styleNumber(uint32_t format, uint32_t font, bool isQuoted) {
    constexpr size_t mostStyles = 65'490;
    XmlElement& styles = *list_.child("cellXfs");
    const auto fits = [&](const XmlElement& style) {
        // Some programs spell out the default alignment, so the first style may have children.
        return style.name() == "xf" && (style.children.empty() || &style == &styles.children.front()) &&
               numberIn(style, "numFmtId") == format && numberIn(style, "fontId") == font &&
               numberIn(style, "fillId") == 0 && numberIn(style, "borderId") == 0 &&
               numberIn(style, "xfId") == 0 && isXmlTrue(style["quotePrefix"]) == isQuoted;
    };
    return placeIn(styles, fits, [&] {
        if (styles.children.size() >= mostStyles)
            throw RunError(
                "{} has as many cell styles as Excel allows. Remove some, or write to another file.",
                workbook_);
        styles.append(fmt::format(R"(<xf numFmtId="{}" fontId="{}" fillId="0" borderId="0" xfId="0"{}{}{}/>)",
                                  format, font, isQuoted ? R"( quotePrefix="1")" : "",
                                  format != 0 ? R"( applyNumberFormat="1")" : "",
                                  font != font_ ? R"( applyFont="1")" : ""));
    });
}

}
