#include "connections/postgres/module/copy_format.h"

#include <QByteArray>

namespace rowflow {
namespace {

constexpr std::string_view escaped = "\\\t\n\r\b\f\v";
constexpr std::string_view escapes = "\\tnrbfv";

void addUnescaped(std::string_view cell, RawRows& rows) {
    std::string text;
    for (size_t at = 0; at < cell.size(); ++at) {
        const bool isEscape = cell[at] == '\\' && at + 1 < cell.size();
        const size_t escape = isEscape ? escapes.find(cell[++at]) : std::string_view::npos;
        text += escape == std::string_view::npos ? cell[at] : escaped[escape];
    }
    rows.add(text);
}

void appendEscaped(std::string& lines, std::string_view text) {
    for (const char c : text) {
        const bool mayNeedEscape = c == '\\' || static_cast<unsigned char>(c) < ' ';
        if (const size_t escape = mayNeedEscape ? escaped.find(c) : std::string_view::npos;
            escape == std::string_view::npos)
            lines += c;
        else
            lines += {'\\', escapes[escape]};
    }
}

}

void addCopyLine(std::string_view line, RawRows& rows) {
    const bool hasEscapes = line.find('\\') != std::string_view::npos;
    for (size_t start = 0; start <= line.size();) {
        const std::string_view cell = line.substr(start, line.find('\t', start) - start);
        if (!hasEscapes || cell.find('\\') == std::string_view::npos)
            rows.add(cell);
        else if (cell == "\\N")
            rows.addNull();
        else
            addUnescaped(cell, rows);
        start += cell.size() + 1;
    }
    ++rows.rows;
}

void appendCopyLine(std::string& lines, const std::vector<SqlColumn>& columns, const Batch& cells,
                    size_t row) {
    for (size_t column = 0; column < columns.size(); ++column) {
        const Column& texts = *cells.columns[column];
        if (texts.isNull(row))
            lines += "\\N";
        else if (columns[column].type == Type::Bytes)
            appendEscaped(lines, hexLiteral(texts.texts()[row]));
        else
            appendEscaped(lines, texts.texts()[row]);
        lines += column + 1 < columns.size() ? '\t' : '\n';
    }
}

std::string hexLiteral(std::string_view bytes) {
    return "\\x" + QByteArray::fromRawData(bytes.data(), std::ssize(bytes)).toHex().toStdString();
}

}
