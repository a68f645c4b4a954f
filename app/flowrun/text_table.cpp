#include "app/flowrun/text_table.h"

#include <QList>
#include <QString>
#include <fmt/format.h>
#include <utf8proc.h>

namespace rowflow {
namespace {

size_t widthOf(std::string_view text) {
    size_t width = 0;
    for (const uint character : QString::fromUtf8(text).toUcs4())
        width += utf8proc_charwidth(static_cast<utf8proc_int32_t>(character));
    return width;
}

}

std::string TextTable::text() const {
    std::vector<size_t> widths;
    for (const std::vector<std::string>& row : rows_) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], widthOf(row[column]));
    }
    std::string text;
    for (const std::vector<std::string>& row : rows_) {
        for (size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - widthOf(row[column]), ' ');
            text += (rightAligned_.contains(column) ? padding + row[column] : row[column] + padding) + "  ";
        }
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text;
}

std::string forTerminal(std::string_view text, size_t width) {
    std::string shown;
    size_t used = 0;
    for (const char32_t character : QString::fromUtf8(text.substr(0, width * 4 + 4)).toUcs4()) {
        std::string piece = QString::fromUcs4(&character, 1).toStdString();
        if (QChar::category(character) == QChar::Other_Control)
            piece = character == '\n'   ? "\\n"
                    : character == '\t' ? "\\t"
                                        : fmt::format("\\x{:02x}", static_cast<unsigned>(character));
        used += widthOf(piece);
        if (used > width)
            return shown + "…";
        shown += piece;
    }
    return shown;
}

}
