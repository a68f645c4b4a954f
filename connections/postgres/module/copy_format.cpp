#include "connections/postgres/module/copy_format.h"

#include "runtime/values/bytes_text.h"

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

/// Needs twice the text's size, and gives the end.
char* writeEscaped(char* out, std::string_view text) {
    for (const char c : text) {
        *out++ = c;
        if (c != '\\' && static_cast<unsigned char>(c) >= ' ') [[likely]]
            continue;
        if (const size_t escape = escaped.find(c); escape != std::string_view::npos) {
            out[-1] = '\\';
            *out++ = escapes[escape];
        }
    }
    return out;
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

char* writeCopyLine(OutputBuffer& lines, char* out, const std::vector<SqlColumn>& columns, const Batch& cells,
                    size_t row) {
    for (size_t column = 0; column < columns.size(); ++column) {
        const Column& texts = *cells.columns[column];
        const std::string_view text = texts.texts()[row];
        out = lines.reserve(out, text.size() * 2 + 8);
        if (texts.isNull(row))
            out = std::copy_n("\\N", 2, out);
        else if (columns[column].type == Type::Bytes)
            out = writeEscaped(out, hexSpelling(text));
        else
            out = writeEscaped(out, text);
        *out++ = column + 1 < columns.size() ? '\t' : '\n';
    }
    return out;
}

}
