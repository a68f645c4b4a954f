#include "connections/files/cell_types.h"

#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QString>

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

std::string foldedName(const std::string& name) {
    return QString::fromStdString(name).toCaseFolded().toStdString();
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

Setting headerSetting() {
    return {.key = "header",
            .kind = SettingKind::Bool,
            .label = "Has a header",
            .help = "Without one, the columns are `column1`, `column2` and so on.",
            .defaultValue = true};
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

CellTypes::CellTypes(const Json& settings)
    : types_(settings["types"]), given_{settings["decimalMark"].text()[0], true, DateOrder::Unknown,
                                        settings["dateFormat"].text()} {
    if (settings["nulls"].isArray()) {
        std::vector<std::string>& words = nullWords_.emplace();
        for (const Json& word : settings["nulls"].items())
            words.push_back(word.text());
    }
}

bool CellTypes::isEvidence(std::string_view cell) const {
    return !cell.empty() && !(nullWords_ ? std::ranges::count(*nullWords_, cell) > 0 : isUsualNullWord(cell));
}

void CellTypes::addToSample(Sample& sample, const Batch& rows, const IsQuoted& isQuoted) const {
    for (size_t column = 0; column < sample.size(); ++column) {
        for (size_t row = 0; row < rows.rows; ++row) {
            const std::string_view cell = rows.columns[column]->texts()[row];
            if (!isEvidence(cell))
                continue;
            if (isQuoted && isQuoted(column, row))
                sample[column].addQuoted(cell);
            else
                sample[column].add(cell);
        }
    }
}

size_t CellTypes::addColumn(const std::string& name) {
    if (schema_.size() == mostColumns)
        throw RunError("there are more than {} different columns. Check that the files belong together.",
                       mostColumns);
    byName_.emplace(name, schema_.size());
    byFoldedName_.emplace(foldedName(name), schema_.size());
    for (Sample& evidence : evidence_)
        evidence.emplace_back(given_);
    schema_.push_back({name});
    return schema_.size() - 1;
}

void CellTypes::addFile(const std::vector<std::string>& names, const Sample& sample, bool semicolons,
                        std::string fileName) {
    File& file = files_.emplace_back(File{semicolons, std::move(fileName)});
    const auto assign = [&](size_t position, size_t column) {
        const ColumnEvidence& own = sample[position];
        file.sources.resize(schema_.size());
        file.sources[column] = {static_cast<uint32_t>(position), own.provenMark(), own.provenOrder()};
        evidence_[semicolons ? 1 : 0][column] += own;
    };
    std::vector<size_t> unmatched;
    for (size_t position = 0; position < names.size(); ++position) {
        if (const auto same = byName_.find(names[position]); same != byName_.end())
            assign(position, same->second);
        else
            unmatched.push_back(position);
    }
    for (const size_t position : unmatched) {
        const auto alike = byFoldedName_.find(foldedName(names[position]));
        const bool isFree = alike != byFoldedName_.end() && !file.has(alike->second);
        assign(position, isFree ? alike->second : addColumn(names[position]));
    }
}

void CellTypes::settle(std::string_view owner) {
    const std::vector<std::optional<Type>> declared = declaredTypes(types_, schema_, owner);
    const std::array fileMarks{markOfFile(evidence_[0]), markOfFile(evidence_[1])};
    for (size_t column = 0; column < schema_.size(); ++column) {
        ColumnEvidence all = evidence_[0][column];
        all += evidence_[1][column];
        const Type type = declared[column].value_or(all.likelyType());
        for (const size_t kind : {0, 1}) {
            ColumnType& usual = usualTypes_[kind].emplace_back();
            if (!isStoredAsView(type))
                usual = evidence_[kind][column].typeFor(type, fileMarks[kind], kind == 1);
            if (declared[column] && usual.form == Form::Guessed)
                usual.form = Form::Spelled;
        }
        schema_[column].type = declared[column] ? ColumnType{type} : typeInAllFiles(column);
        if (!declared[column] && all.isBlank())
            schema_[column].type = {Type::Text, Form::Guessed, spellingOfBlank(fileMarks)};
        // A few numbers typed as text do not respell all that a workbook holds as numbers.
        if (char& mark = schema_[column].type.spelling.decimalMark; mark == ',' && all.hasStoredNumbers())
            mark = '.';
    }
}

/// How the later cells of a column are read where its sample has none: as the file's other columns suggest.
Spelling CellTypes::spellingOfBlank(const std::array<char, 2>& fileMarks) const {
    std::optional<Spelling> all;
    for (const File& file : files_) {
        const Spelling own = ColumnEvidence(given_)
                                 .typeFor(Type::Decimal, fileMarks[file.semicolons ? 1 : 0], file.semicolons)
                                 .spelling;
        all = all.value_or(own).decimalMark == own.decimalMark ? own : Spelling{0, true};
    }
    Spelling spelling = all.value_or(Spelling());
    spelling.dateFormat = given_.dateFormat;
    return spelling;
}

/// What a file leaves open, the other files with its kind of separator may settle.
ColumnType CellTypes::typeIn(const File& file, size_t column) const {
    ColumnType type = usualTypes_[file.semicolons ? 1 : 0][column];
    const Source& source = file.sources[column];
    if (isNumber(type.type) && source.decimalMark != 0)
        type.spelling.decimalMark = source.decimalMark;
    if (isTime(type.type) && source.dateOrder != DateOrder::Unknown)
        type.spelling.dateOrder = source.dateOrder;
    return type;
}

/// Where files differ, the column has the standard spelling, and what is open in one of them stays open.
ColumnType CellTypes::typeInAllFiles(size_t column) const {
    std::optional<ColumnType> all;
    for (const File& file : files_) {
        if (!file.has(column))
            continue;
        const ColumnType own = typeIn(file, column);
        const ColumnType before = all.value_or(own);
        Spelling& spelling = all.emplace(commonType(before, own)).spelling;
        if (spelling.decimalMark != own.spelling.decimalMark && spelling.decimalMark != 0)
            spelling.decimalMark = '.';
        if (spelling.dateOrder != own.spelling.dateOrder)
            spelling.dateOrder = DateOrder::Unknown;
    }
    return all.value_or(ColumnType());
}

std::vector<std::string> CellTypes::decisions() const {
    std::vector<std::string> lines;
    for (const auto& [name, type] : schema_) {
        if (type.spelling.decimalMark == ',' && !type.whole)
            lines.push_back(inQuotes(name) + " has decimal commas");
        if (type.spelling.dateOrder != DateOrder::Unknown)
            lines.push_back(inQuotes(name) + (type.spelling.dateOrder == DateOrder::DayFirst
                                                  ? " has the day first"
                                                  : " has the month first"));
        if (type.hasStrays)
            lines.push_back(fmt::format("{} has cells that are not of its type, {}", inQuotes(name),
                                        typeName(type.type)));
    }
    return lines;
}

std::optional<std::string> CellTypes::firstLacking(size_t file) const {
    for (size_t column = 0; column < schema_.size() && !files_[file].sources.empty(); ++column) {
        if (!files_[file].has(column))
            return schema_[column].name;
    }
    return std::nullopt;
}

ColumnPtr CellTypes::read(size_t file, size_t column, size_t rows, RowErrors& errors,
                          const std::function<void(Column&, size_t)>& fill, const IsQuoted& isQuoted) const {
    const Field& field = schema_[column];
    if (!files_[file].has(column))
        return makeNullColumn(field.type, rows);
    const std::shared_ptr<Column> cells = makeColumn(typeIn(files_[file], column), rows);
    fill(*cells, files_[file].sources[column].position);
    if (nullWords_) {
        markNulls(*cells, [&words = *nullWords_](std::string_view cell) {
            return std::ranges::count(words, cell) > 0;
        });
    } else if (cells->type().type != Type::Text) {
        markNulls(*cells, [](std::string_view cell) {
            return !cell.empty() && !isDigit(cell.back()) && isUsualNullWord(cell);
        });
    }
    for (size_t row = 0; !nullWords_ && row < rows; ++row) {
        const std::string_view cell = cells->texts()[row];
        if (!cells->isNull(row) && (cell == "NULL" || cell == "\\N") &&
            !(isQuoted && isQuoted(files_[file].sources[column].position, row)))
            cells->setNull(row);
    }
    if (field.type == cells->type())
        return cells;
    return field.type.form != Form::Value ? widen(cells, field.type)
                                          : convert(cells, field.type.type, errors, field.name);
}

}
