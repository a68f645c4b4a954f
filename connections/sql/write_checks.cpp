#include "connections/sql/write_checks.h"

#include "connections/formats/inference/column_evidence.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>

namespace rowflow {

std::vector<size_t> targetPositions(const WriteRequest& request, const Schema& table) {
    ColumnIndex index(table);
    std::vector<bool> isTaken(table.size());
    std::vector<size_t> positions;
    for (const Field& field : request.columns) {
        const size_t position = requireColumn(table, field.name, "table " + inQuotes(request.table));
        if (isTaken[position])
            throw FlowError("two columns would be written to the column {}. Rename or drop one.",
                            inQuotes(table[position].name));
        isTaken[position] = true;
        positions.push_back(position);
    }
    return positions;
}

std::vector<size_t> returnedPositions(const WriteRequest& request, const Schema& table) {
    std::vector<size_t> positions;
    for (const Field& field : request.returning)
        positions.push_back(inSetting("returning", [&] {
            return requireColumn(table, field.name, "table " + inQuotes(request.table));
        }));
    return positions;
}

size_t validToIn(const WriteRequest& request, const Schema& table) {
    return inSetting(
        "validTo", [&] { return requireColumn(table, request.validTo, "table " + inQuotes(request.table)); });
}

void refuseMissingTable(const WriteRequest& request) {
    if (request.mode == WriteMode::Update || request.mode == WriteMode::Delete)
        throw SettingError("table",
                           fmt::format("there is no table {} whose rows could be changed. Check its name.",
                                       inQuotes(request.table)));
    if (!request.returning.empty())
        throw SettingError(
            "returning",
            fmt::format("there is no table {} yet, and a new one has only the columns of the rows. "
                        "Create it first, with the column that numbers them.",
                        inQuotes(request.table)));
}

Schema columnsOfNewTable(const WriteRequest& request) {
    Schema columns = request.columns;
    if (request.mode == WriteMode::History)
        columns.push_back({request.validTo, columns.back().type});
    return columns;
}

std::unique_ptr<Spool> emptyReturned(const WriteRequest& request) {
    std::vector<ColumnType> types = typesOf(request.returning);
    types.insert(types.begin(), {Type::Int});
    return std::make_unique<Spool>(types);
}

ColumnPtr asWrittenText(const ColumnPtr& cells) {
    if (cells->type().encoding == Encoding::Value || cells->type().spelling.hasGivenNulls ||
        !cells->hasNulls())
        return asText(cells);
    const auto texts = relabel(*cells, {Type::Text});
    for (size_t row = 0; row < texts->size(); ++row) {
        if (!texts->isNull(row))
            continue;
        const std::string_view word = texts->texts()[row];
        if (!word.empty() && word != "NULL" && word != "\\N" && isUsualNullWord(word))
            texts->nulls()[row] = false;
        else
            texts->setNull(row);
    }
    return texts;
}

ColumnPtr convertForTable(const ColumnPtr& cells, Type type, RowErrors& errors, std::string_view columnName) {
    if (type != Type::Json || cells->type().type != Type::Text ||
        cells->type().spelling.textCells != TextCells::All)
        return convert(cells, type, errors, columnName);
    RowErrors noDocuments = RowErrors::withoutMessages();
    const ColumnPtr parsed = convert(cells, type, noDocuments);
    RowList documents = allRows(cells->size());
    std::erase_if(documents, [&](uint32_t row) {
        return parsed->isNull(row) || parsed->texts()[row].find_first_of("{[") != 0;
    });
    const auto json = relabel(*asJson(cells), {Type::Json});
    scatter(*json, *take(*parsed, documents), documents);
    return json;
}

void refuseCodes(const ColumnPtr& cells, std::string_view columnName, RowErrors& errors) {
    const ColumnType& type = cells->type();
    if (type.type != Type::Text && type.type != Type::Json && !type.sample.isGuess)
        return;
    const ColumnPtr texts = type.storage() == Type::Text ? cells : asText(cells);
    for (size_t row = 0; row < texts->size(); ++row) {
        const std::string_view text = texts->texts()[row];
        // Among numbers, the reader knows whether a plus is a sign.
        if (!texts->isNull(row) && isDigitCode(text) && !(isNumber(type.type) && text.starts_with('+')))
            errors.add(row,
                       fmt::format("{} in column {} is a code, which the table's column of numbers would "
                                   "change. Make that column text, or CAST the code to a number.",
                                   inQuotes(text), inQuotes(columnName)));
    }
}

void refuseNullKeys(const WriteRequest& request, const Batch& rows, RowErrors& errors) {
    for (const size_t key : request.keys) {
        for (size_t row = 0; row < rows.rows; ++row) {
            if (rows.columns[key]->isNull(row))
                errors.add(row,
                           fmt::format("the key {} is NULL, so it identifies no row. Filter such rows out.",
                                       inQuotes(request.columns[key].name)));
        }
    }
}

void addRefusal(const WriteRequest& request, const Batch& rows, size_t row, std::string_view reason,
                RowErrors& errors) {
    const char* advice = request.merges() ? "or the table"
                         : request.mode == WriteMode::Upsert
                             ? "and give it every column that a new row needs"
                             : "or use the mode \"upsert\" for rows that are already there";
    errors.add(row, fmt::format("table {} refuses the row ({}): {}. Correct the row, {}.",
                                inQuotes(request.table), describeRow(rows.columns, row), reason, advice));
}

SettingError noUniqueIndex(const WriteRequest& request, std::string_view index, std::string_view table,
                           std::string_view keys) {
    return {"keys",
            fmt::format("table {} has no unique index on them. Add one: CREATE UNIQUE INDEX {} ON {} ({})",
                        inQuotes(request.table), index, table, keys)};
}

}
