#include "connections/formats/inference/cell_types.h"

#include "connections/formats/inference/cell_checks.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"
#include "runtime/values/date_format.h"

#include <QString>

namespace rowflow {
namespace {

/// `isNullWord` gets a cell's text and its row.
template <class IsNullWord>
void markNulls(Column& cells, IsNullWord isNullWord) {
    const bool keepsWords = cells.type().encoding != Encoding::Value;
    const std::string_view* texts = cells.texts();
    for (size_t row = 0, rows = cells.size(); row < rows; ++row) {
        if (isNullWord(texts[row], row)) [[unlikely]] {
            if (keepsWords)
                cells.nulls()[row] = true;
            else
                cells.setNull(row);
        }
    }
}

/// Most columns of text have no cell of the size of NULL or \N, which is quick to see.
bool mayHoldExportedNull(const Column& cells) {
    uint64_t sizes = 0;
    const std::string_view* texts = cells.texts();
#pragma GCC unroll 8
    for (size_t row = 0, rows = cells.size(); row < rows; ++row)
        sizes |= uint64_t{1} << (texts[row].size() % 64);
    return (sizes & (1 << 2 | 1 << 4)) != 0;
}

/// NULL or \N, as databases export it. This has no branch on the cell's size, and reads into its padding.
bool isExportedNull(std::string_view cell) {
    const char* bytes = cell.empty() ? "    " : cell.data();
    const int isWord =
        static_cast<int>(std::memcmp(bytes, "NULL", 4) == 0) & static_cast<int>(cell.size() == 4);
    const int isEscape =
        static_cast<int>(std::memcmp(bytes, "\\N", 2) == 0) & static_cast<int>(cell.size() == 2);
    return (isWord | isEscape) != 0;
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
    ColumnIndex index(schema);
    for (const Json::Member& member : types.members())
        declared[inSetting("types", [&] { return requireColumn(schema, member.key, owner); })] =
            typeNamed(member.value.text());
    return declared;
}

Settings spellingSettings() {
    return {
        {.key = "dateFormat",
         .label = "Date format",
         .help = "How dates are written, such as `DD/MM/YYYY` or `M/D/YY`, where the file leaves it open.",
         .advanced = true},
        {.key = "decimalMark",
         .kind = SettingKind::Choice,
         .label = "Decimal mark",
         .help = "What stands before the fraction of a number, where the file leaves it open.",
         .advanced = true,
         .choices = {".", ","}}};
}

Settings valueSettings() {
    return Settings{typesSetting()} + spellingSettings() +
           Settings{{.key = "nulls",
                     .kind = SettingKind::List,
                     .label = "Words for NULL",
                     .help = "Cells that mean NULL in any column. They replace the usual unquoted `NULL` and "
                             "`\\N`, and the "
                             "`NA`, `N/A`, `#N/A`, `null` and `-` of columns of numbers and dates.",
                     .advanced = true,
                     .parts = {{.kind = SettingKind::Text}}}};
}

Settings cellSettings() {
    return valueSettings() + Settings{renamedColumnsSetting()};
}

CellTypes::CellTypes(const Json& settings)
    : types_(settings["types"]), writtenFormat_(settings["dateFormat"].text()),
      refusesRenamed_(settings["renamedColumns"].text() != "null"), given_{settings["decimalMark"].text()[0],
                                                                           true, DateOrder::Unknown,
                                                                           asTimePattern(writtenFormat_)} {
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
    // A file of one column has no separator that could hint at anything.
    semicolons = semicolons && names.size() > 1;
    File& file = files_.emplace_back(File{semicolons, std::move(fileName)});
    Sample heeded = sample;
    ColumnEvidence::heedQuotes(heeded);
    const auto assign = [&](size_t position, size_t column) {
        const ColumnEvidence& own = heeded[position];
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

void CellTypes::settle(std::string_view owner, bool isStream) {
    const std::vector<std::optional<Type>> declared = declaredTypes(types_, schema_, owner);
    const std::array fileMarks{markOfFile(evidence_[0]), markOfFile(evidence_[1])};
    Sample all = evidence_[0];
    Sample notDeclaredText;
    for (size_t column = 0; column < schema_.size(); ++column) {
        all[column] += evidence_[1][column];
        settleColumn(column, declared[column], all[column], fileMarks);
        std::ranges::move(decisionsAbout(schema_[column], all[column]), std::back_inserter(decisions_));
        if (declared[column] != Type::Text)
            notDeclaredText.push_back(all[column]);
    }
    listFileColumns();
    if (isStream)
        return;
    requireFittingDateFormat(writtenFormat_, all);
    requireFittingDecimalMark(given_.decimalMark, notDeclaredText);
    for (size_t column = 0; column < schema_.size(); ++column) {
        // The examples are those of the first file that has any.
        const auto first =
            std::ranges::find_if(files_, [column](const File& file) { return file.has(column); });
        if (declared[column] && first != files_.end() && !stringSpellings_.contains(column))
            requireFittingType({schema_[column].name, typeIn(*first, column)}, all[column]);
    }
}

void CellTypes::settleColumn(size_t column, std::optional<Type> declared, const ColumnEvidence& all,
                             const std::array<char, 2>& fileMarks) {
    const Type type = declared.value_or(all.likelyType());
    for (const size_t kind : {0, 1}) {
        ColumnType& usual = usualTypes_[kind].emplace_back();
        if (type == Type::Text || !isStoredAsView(type))
            usual = evidence_[kind][column].typeFor(type, fileMarks[kind], kind == 1);
        usual.spelling.hasGivenNulls = nullWords_.has_value();
        // A workbook's own numbers have a point, whatever those have that were typed as text.
        if (isNumber(type) && evidence_[kind][column].hasStoredNumbers()) {
            Spelling& spelling = usual.spelling;
            const bool showsMark = given_.decimalMark != 0 || all.numbers().hasMarks();
            Spelling& strings =
                stringSpellings_[column] = {.decimalMark = showsMark ? spelling.decimalMark : '\0',
                                            .grouped = true,
                                            .units = spelling.units};
            spelling.grouped = strings.decimalMark == '.';
            spelling.decimalMark = '.';
        }
        if (!declared)
            continue;
        usual.sample.isGuess = false;
        usual.sample.looksOrdered = false;
        if (usual.spelling.textCells == TextCells::Some)
            usual.spelling.textCells = TextCells::None;
    }
    ColumnType& settled = schema_[column].type;
    if (declared && type != Type::Text)
        settled = {type};
    else if (!declared && all.isBlank())
        settled = unknownType(spellingOfBlank(fileMarks));
    else
        settled = typeInAllFiles(column);
}

void CellTypes::listFileColumns() {
    if (!refusesRenamed_)
        return;
    bool lacksAny = false;
    for (size_t file = 0; file < files_.size() && !lacksAny; ++file)
        lacksAny = firstLacking(file).has_value();
    if (!lacksAny)
        return;
    // Of many files, most are alike.
    std::set<std::vector<bool>> seen;
    for (const File& file : files_) {
        std::vector<bool> has(schema_.size());
        for (size_t column = 0; column < schema_.size(); ++column)
            has[column] = file.has(column);
        if (seen.insert(has).second)
            fileColumns_.push_back({file.name, has, has});
    }
}

std::string CellTypes::refusalOf(size_t column) const {
    const auto lacks = [column](const FileColumns& file) { return !file.has[column]; };
    return std::ranges::any_of(fileColumns_, lacks) ? whyRenamed(column, fileColumns_, namesOf(schema_)) : "";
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
    spelling.hasGivenNulls = nullWords_.has_value();
    spelling.dateFormat = given_.dateFormat;
    return spelling;
}

/// What a file leaves open, the other files with its kind of separator may settle.
ColumnType CellTypes::typeIn(const File& file, size_t column) const {
    ColumnType type = usualTypes_[file.semicolons ? 1 : 0][column];
    const Source& source = file.sources[column];
    if (isNumber(type.type) && source.decimalMark != 0 && !stringSpellings_.contains(column))
        type.spelling.decimalMark = source.decimalMark;
    if (isTime(type.type) && source.dateOrder != DateOrder::Unknown &&
        (given_.dateFormat.empty() || type.spelling.dateOrder == DateOrder::Unknown))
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
        if (own.type == Type::Text)
            continue;
        if (spelling.decimalMark != own.spelling.decimalMark && spelling.decimalMark != 0)
            spelling.decimalMark = '.';
        if (spelling.dateOrder != own.spelling.dateOrder)
            spelling.dateOrder = DateOrder::Unknown;
    }
    return all.value_or(ColumnType());
}

std::optional<std::string> CellTypes::firstLacking(size_t file) const {
    for (size_t column = 0; column < schema_.size() && !files_[file].sources.empty(); ++column) {
        if (!files_[file].has(column))
            return schema_[column].name;
    }
    return std::nullopt;
}

/// Gives the standard spelling to the strings among a workbook's own numbers that need it: those that
/// `types` converts, and those like 1.234 that would be read with the wrong mark.
void CellTypes::respellStrings(Column& cells, size_t column,
                               const std::function<bool(size_t)>& isString) const {
    const Spelling& spelling = stringSpellings_.at(column);
    const bool isDeclared = schema_[column].type.encoding == Encoding::Value;
    for (size_t row = 0; row < cells.size(); ++row) {
        std::string_view& cell = cells.texts()[row];
        if (cells.isNull(row) || !isString(row))
            continue;
        const bool needsIt =
            isDeclared || (spelling.decimalMark == ',' &&
                           isAmbiguous(cell, Type::Decimal, {0, true, {}, {}, spelling.units}));
        if (Decimal number{}; needsIt && parseDecimal(cell, spelling, number))
            cell = cells.finishText(writeValue(cells.startText(maxSpelledSize), number));
    }
}

ColumnPtr CellTypes::read(size_t file, size_t column, size_t rows, RowErrors& errors,
                          const std::function<void(Column&, size_t)>& fill, const IsQuoted& isQuoted) const {
    const Field& field = schema_[column];
    if (!files_[file].has(column))
        return makeNullColumn(field.type, rows);
    const std::shared_ptr<Column> cells = makeColumn(typeIn(files_[file], column), rows);
    const size_t position = files_[file].sources[column].position;
    const auto isString = [&](size_t row) { return isQuoted && isQuoted(position, row); };
    fill(*cells, position);
    if (nullWords_) {
        markNulls(*cells, [&words = *nullWords_](std::string_view cell, size_t) {
            return std::ranges::count(words, cell) > 0;
        });
    } else if (cells->type().type != Type::Text) {
        markNulls(*cells, [](std::string_view cell, size_t) {
            return !cell.empty() && !isDigit(cell.back()) && isUsualNullWord(cell);
        });
    } else if (mayHoldExportedNull(*cells)) {
        markNulls(*cells,
                  [&](std::string_view cell, size_t row) { return isExportedNull(cell) && !isString(row); });
    }
    if (stringSpellings_.contains(column))
        respellStrings(*cells, column, isString);
    if (field.type == cells->type())
        return cells;
    return field.type.encoding != Encoding::Value || field.type.type == Type::Text
               ? widen(cells, field.type)
               : convert(cells, field.type.type, errors, field.name);
}

}
