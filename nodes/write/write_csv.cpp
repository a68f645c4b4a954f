#include "connections/formats/csv/csv_format.h"
#include "connections/formats/csv/csv_layout.h"
#include "connections/formats/csv/spreadsheet_formula.h"
#include "connections/storage/compression.h"
#include "nodes/traits/export_settings.h"
#include "nodes/write/appended_spelling.h"
#include "nodes/write/refusing_sink.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

constexpr std::string_view formulaAdvice =
    "would run as a formula in a spreadsheet. Set \"formulas\" to \"text\" to put an apostrophe before such "
    "cells, or to \"keep\" to write them as they are.";

RowErrors formulasIn(const Batch& batch, const Schema& columns) {
    RowErrors errors;
    for (size_t column = 0; column < columns.size(); ++column) {
        const ColumnPtr& cells = batch.columns[column];
        const ColumnPtr texts = cells->type().storage() == Type::Text ? cells : asText(cells);
        for (size_t row = 0; row < batch.rows; ++row) {
            if (const std::string_view cell = texts->texts()[row]; isSpreadsheetFormula(cell))
                errors.add(row, fmt::format("{} in column {} {}", inQuotes(cell),
                                            inQuotes(columns[column].name), formulaAdvice));
        }
    }
    return errors;
}

/// `places` has one for each cell of a line: the column that goes there, if any. Empty for the columns as
/// they are.
std::function<OutputBuffer(const Batch&)> csvFormatter(const CsvStyle& style, const Schema& columns,
                                                       const std::vector<std::optional<size_t>>& places) {
    return [style, columns, places](const Batch& batch) {
        Batch placed{{}, batch.rows};
        for (const std::optional<size_t>& column : places)
            placed.columns.push_back(column ? batch.columns[*column]
                                            : makeNullColumn({Type::Text}, batch.rows));
        try {
            return formatCsv(places.empty() ? batch : placed, style);
        } catch (const FormulaRefused&) {
            throw RefusedRows(formulasIn(batch, columns));
        }
    };
}

FileFormat continuedCsv(const InputFile& old, const std::string& path, const Json& settings, CsvStyle style,
                        const Schema& columns) {
    const CsvLayout layout = findCsvLayout(old, settings);
    if (layout.syntax.quote != '"' || layout.syntax.escape != 0 || layout.names.empty())
        throw RunError(
            "{} has no header, or quotes its cells otherwise than Write CSV does. Write to another file.",
            old.name());
    std::string start(1 << 16, '\0');
    start.resize(old.preview()->read(start.data(), start.size()));
    style.separator = layout.syntax.separator;
    style.lineEnd = layout.syntax.lineEnd == '\r'                       ? "\r"
                    : start.substr(0, start.find('\n')).ends_with('\r') ? "\r\n"
                                                                        : "\n";
    if (!settings["header"].isTrue() && layout.names.size() != columns.size())
        throw RunError("{} has {} columns, and the rows have {}. Give them the same in a Select.", old.name(),
                       layout.names.size(), columns.size());
    Schema header;
    for (const std::string& name : layout.names)
        header.push_back({name});
    std::vector<std::optional<size_t>> places(layout.cellsPerRow);
    for (size_t column = 0; column < columns.size(); ++column) {
        const std::optional<size_t> place =
            settings["header"].isTrue() ? findColumn(header, columns[column].name) : column;
        if (!place || places[*place])
            throw RunError("{} has no column {} to append to. {} Rename or drop it in a Select.", old.name(),
                           inQuotes(columns[column].name), suggestName(columns[column].name, layout.names));
        places[*place] = column;
    }
    return {.opening = style.lineEnd,
            .format = [spelling = AppendedSpelling(old, path, settings, columns, places),
                       format = csvFormatter(style, columns, places)](const Batch& rows) {
                spelling.check(rows);
                return format(rows);
            }};
}

BoundNode bindWriteCsv(BindContext& node) {
    const std::string& formulas = node["formulas"].text();
    const CsvStyle style{separatorNamed(node["separator"].text()),
                         node["lineEnd"].text() == "CRLF" ? "\r\n" : "\n",
                         formulas == "keep"   ? Formulas::Keep
                         : formulas == "text" ? Formulas::Text
                                              : Formulas::Refuse};
    const std::string& encoding = node["encoding"].text();
    // The converters to plain UTF-16 and UTF-32 write a mark of their own.
    const bool hasOwnMark =
        equalIgnoringAsciiCase(encoding, "UTF-16") || equalIgnoringAsciiCase(encoding, "UTF-32");
    std::string opening = node["bom"].isTrue() && !hasOwnMark ? "\xEF\xBB\xBF" : "";
    if (node["header"].isTrue()) {
        Batch names{{}, 1};
        for (const Field& field : node.input()) {
            if (style.formulas == Formulas::Refuse && isSpreadsheetFormula(field.name))
                throw SettingError("formulas",
                                   fmt::format("the column name {} {}", inQuotes(field.name), formulaAdvice));
            names.columns.push_back(textCell(field.name));
        }
        opening += formatCsv(names, style).text();
    }
    FileFormat format{encoding, opening, csvFormatter(style, node.input(), {})};
    if (node["append"].isTrue()) {
        // A separator that is only the default gives way to the file's.
        const Json layoutSettings = Json::object(
            {{"header", node["header"]},
             {"encoding", encoding},
             {"skip", false},
             {"separator", node.planned().config["separator"].isNull() ? Json() : node["separator"]}});
        format.continuing = [style, columns = node.input(), layoutSettings](const InputFile& old,
                                                                            const std::string& path) {
            return continuedCsv(old, path, layoutSettings, style, columns);
        };
    }
    return bindRefusingSink(node, format);
}

}

NodeType writeCsvNode() {
    return {
        .type = "writeCsv",
        .title = "Write CSV",
        .category = "Write",
        .summary = "Writes a CSV file, with quotes only where they are needed. NULL is empty, and empty "
                   "text is `\"\"`.",
        .role = Role::Sink,
        .inputs = {{"in", "The rows to write."}},
        .settings = {outputPathSetting(),
                     {.key = "separator",
                      .label = "Separator",
                      .help = "One character, or `tab`.",
                      .defaultValue = ","},
                     {.key = "header",
                      .kind = SettingKind::Bool,
                      .label = "Write a header",
                      .help = "Whether the first line names the columns.",
                      .defaultValue = true},
                     appendSetting(
                         "Adds the rows to the end of the file, under the columns of its own header."),
                     {.key = "formulas",
                      .kind = SettingKind::Choice,
                      .label = "Formulas",
                      .help = "For text that a spreadsheet would run, such as `=HYPERLINK(…)`: `keep` it, or "
                              "make it `text` with an apostrophe. Unset, such a cell is a row error.",
                      .choices = {"keep", "text"},
                      .choiceLabels = {"Keep as it is", "Make it text"}},
                     encodingSetting(),
                     {.key = "bom",
                      .kind = SettingKind::Bool,
                      .label = "Byte-order mark",
                      .help = "Starts the file with the mark by which Excel recognises UTF-8.",
                      .defaultValue = false,
                      .advanced = true},
                     {.key = "lineEnd",
                      .kind = SettingKind::Choice,
                      .label = "Line end",
                      .help = "`CRLF` is the Windows line end.",
                      .defaultValue = "LF",
                      .advanced = true,
                      .choices = {"LF", "CRLF"}}},
        .bind = bindWriteCsv,
        .fileExtensions = alsoCompressed({"csv", "tsv", "txt"}),
        .traits = traitsOf(ExportSettings{Json::object({{"formulas", "text"}, {"bom", true}})},
                           VerbatimSettings{Json::object({{"formulas", "keep"}})}),
        .keywords = {"export", "save", "output", "tsv"}};
}

}
