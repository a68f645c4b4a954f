#include "connections/files/cell_types.h"

#include "connections/files/column_evidence.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

template <class IsNullWord>
void markNulls(Column& cells, IsNullWord isNullWord) {
    const bool keepsWords = cells.type().form != Form::Value;
    const std::string_view* texts = cells.texts();
    for (size_t row = 0, rows = cells.size(); row < rows; ++row) {
        if (isNullWord(texts[row])) [[unlikely]] {
            if (keepsWords)
                cells.nulls()[row] = true;
            else
                cells.setNull(row);
        }
    }
}

/// The one decimal mark that the columns of numbers prove, or 0.
char markOfFile(const std::vector<ColumnEvidence>& columns) {
    std::set<char> marks;
    for (const ColumnEvidence& column : columns) {
        if (column.likelyType() == Type::Decimal && column.provenMark() != 0)
            marks.insert(column.provenMark());
    }
    return marks.size() == 1 ? *marks.begin() : '\0';
}

}

Setting typesSetting() {
    return {
        .key = "types",
        .kind = SettingKind::Map,
        .label = "Column types",
        .help =
            "The columns named here are converted on reading, and so are written in the standard spelling.",
        .scope = "file",
        .parts = {{.kind = SettingKind::Choice, .choices = columnTypeNames()}}};
}

std::vector<std::optional<Type>> declaredTypes(const Json& types, const Schema& schema,
                                               std::string_view owner) {
    std::vector<std::optional<Type>> declared(schema.size());
    for (const Json::Member& member : types.members())
        declared[inSetting("types", [&] { return requireColumn(schema, member.key, owner); })] =
            typeNamed(member.value.text());
    return declared;
}

Settings cellSettings() {
    return {
        typesSetting(),
        {.key = "dateFormat",
         .label = "Date format",
         .help = "How dates are written, such as `DD/MM/YYYY`, where the file leaves it open.",
         .advanced = true},
        {.key = "decimalMark",
         .kind = SettingKind::Choice,
         .label = "Decimal mark",
         .help = "What stands before the fraction of a number, where the file leaves it open.",
         .advanced = true,
         .choices = {".", ","}},
        {.key = "nulls",
         .kind = SettingKind::List,
         .label = "Words for NULL",
         .help =
             "Cells that mean NULL in any column. They replace the usual `NA`, `N/A`, `#N/A`, `null` and `-` "
             "of columns of numbers and dates.",
         .advanced = true,
         .parts = {{.kind = SettingKind::Text}}}};
}

CellTypes::CellTypes(const std::vector<std::string>& names, const std::vector<Batch>& sample,
                     const Json& settings, bool semicolons, std::string_view owner) {
    if (settings["nulls"].isArray()) {
        std::vector<std::string>& words = nullWords_.emplace();
        for (const Json& word : settings["nulls"].items())
            words.push_back(word.text());
    }
    const Spelling given{settings["decimalMark"].text()[0], true, DateOrder::Unknown,
                         settings["dateFormat"].text()};
    std::vector<ColumnEvidence> evidence(names.size(), ColumnEvidence(given));
    for (size_t column = 0; column < names.size(); ++column) {
        schema_.push_back({names[column]});
        for (const Batch& batch : sample) {
            for (const std::string_view cell : std::span(batch.columns[column]->texts(), batch.rows)) {
                if (!cell.empty() &&
                    !(nullWords_ ? std::ranges::count(*nullWords_, cell) > 0 : isUsualNullWord(cell)))
                    evidence[column].add(cell);
            }
        }
    }

    const char fileMark = markOfFile(evidence);
    const std::vector<std::optional<Type>> declared = declaredTypes(settings["types"], schema_, owner);
    for (size_t column = 0; column < names.size(); ++column) {
        const Type type = declared[column].value_or(evidence[column].likelyType());
        ColumnType& asRead = asRead_.emplace_back();
        if (!isStoredAsView(type))
            asRead = evidence[column].typeFor(type, fileMark, semicolons);
        if (declared[column] && asRead.form == Form::Guessed)
            asRead.form = Form::Spelled;
        schema_[column].type = declared[column] ? ColumnType{type} : asRead;
    }
}

std::shared_ptr<Column> CellTypes::startColumn(size_t column, size_t rows) const {
    return makeColumn(asRead_[column], rows);
}

ColumnPtr CellTypes::finishColumn(size_t column, const std::shared_ptr<Column>& cells,
                                  RowErrors& errors) const {
    if (nullWords_) {
        markNulls(*cells, [&words = *nullWords_](std::string_view cell) {
            return std::ranges::count(words, cell) > 0;
        });
    } else if (asRead_[column].type != Type::Text) {
        markNulls(*cells, [](std::string_view cell) {
            return !cell.empty() && !isDigit(cell.back()) && isUsualNullWord(cell);
        });
    }
    const Field& field = schema_[column];
    return field.type == asRead_[column] ? cells : convert(cells, field.type.type, errors, field.name);
}

}
