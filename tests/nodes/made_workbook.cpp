#include "tests/nodes/made_workbook.h"

#include <QStringList>
#include <fmt/format.h>

#include <zip.h>

#include <algorithm>
#include <stdexcept>

namespace rowflow::test {

void MadeWorkbook::save(const std::string& path) const {
    std::string codes;
    std::string styles = "<xf numFmtId='0'/>";
    int customId = 200;
    for (const std::string& format : formats) {
        const int builtIn = QString::fromStdString(format).toInt();
        if (builtIn == 0)
            codes += fmt::format("<numFmt numFmtId='{}' formatCode='{}'/>", ++customId, format);
        styles += fmt::format("<xf numFmtId='{}'/>", builtIn == 0 ? customId : builtIn);
    }
    const auto link = [](const char* kind, const char* target) {
        return fmt::format("<Relationship Id='{0}' Type='http://example.com/{0}' Target='{1}'/>", kind,
                           target);
    };
    std::map<std::string, std::string> all = parts;
    all.insert(
        {{"_rels/.rels", "<Relationships>" + link("officeDocument", "xl/book.xml") + "</Relationships>"},
         {"xl/_rels/book.xml.rels", "<Relationships>" + link("worksheet", "/xl/data.xml") +
                                        link("styles", "../xl/Styles.xml") +
                                        link("sharedStrings", "strings.xml") + "</Relationships>"},
         {"xl/book.xml",
          "<workbook>" + properties + "<sheets><sheet name='Data' r:id='worksheet'/></sheets></workbook>"},
         {"xl/styles.xml",
          "<styleSheet><numFmts>" + codes + "</numFmts><cellXfs>" + styles + "</cellXfs></styleSheet>"},
         {"xl/strings.xml", "<sst>" + strings + "</sst>"},
         {"xl/data.xml",
          "<worksheet><sheetData>" + rows + "</sheetData>" + afterRows + "<rowBreaks/></worksheet>"}});
    zip_t* archive = zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, xml] : all) {
        std::string stored = name;
        std::ranges::replace(stored, '/', slash);
        const zip_int64_t index =
            zip_file_add(archive, stored.c_str(), zip_source_buffer(archive, xml.data(), xml.size(), 0), 0);
        zip_set_file_compression(archive, index, name.ends_with(".rels") ? ZIP_CM_STORE : ZIP_CM_DEFLATE, 1);
    }
    if (zip_close(archive) != 0)
        throw std::runtime_error("cannot write " + path);
}

std::string sheetRows(const std::string& lines, int firstRow) {
    std::string xml;
    int row = firstRow - 1;
    for (const QString& line : QString::fromStdString(lines).split('\n')) {
        xml += fmt::format("<row r=\"{}\">", ++row);
        char column = 'A' - 1;
        for (const QString& part : line.split('|')) {
            const std::string cell = part.toStdString();
            const std::string start = fmt::format("<c r=\"{}{}\"", ++column, row);
            if (cell.starts_with('#'))
                xml += fmt::format("{}><v>{}</v></c>", start, cell.substr(1));
            else if (cell.starts_with(' ') || cell.starts_with('>'))
                xml += start + cell + "</c>";
            else if (!cell.empty())
                xml += fmt::format("{} t=\"inlineStr\"><is><t>{}</t></is></c>", start, cell);
        }
        xml += "</row>";
    }
    return xml;
}

}
