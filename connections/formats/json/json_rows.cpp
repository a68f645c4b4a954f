#include "connections/formats/json/json_rows.h"

#include "connections/formats/bad_rows.h"
#include "connections/formats/inference/cell_types.h"
#include "connections/formats/json/json_records.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

ColumnType typeHolding(uint8_t kinds) {
    const auto areOnly = [kinds](int allowed) { return (kinds & ~(allowed | JsonNull)) == 0; };
    if (areOnly(JsonString))
        return {Type::Text};
    if (areOnly(JsonBool))
        return {Type::Bool, Encoding::Spelled};
    if (areOnly(JsonInt))
        return {Type::Int, Encoding::Spelled};
    if (areOnly(JsonInt | JsonDecimal))
        return {Type::Decimal, Encoding::Spelled};
    if (areOnly(JsonFloat))
        return {Type::Float, Encoding::Spelled};
    // As floats, the others would be rounded for the sake of one that no decimal holds.
    if (areOnly(JsonInt | JsonDecimal | JsonFloat))
        return {.type = Type::Decimal, .encoding = Encoding::Spelled, .sample = {.hasStrays = true}};
    return {Type::Json};
}

/// The kinds of value that a column takes later on, given those in a stream's first rows. A late 5.75 fits
/// among whole numbers, and anything fits where there were only nulls.
uint8_t kindsOnStream(uint8_t seen) {
    const Type type = typeHolding(seen).type;
    if (type == Type::Json || (seen & ~JsonNull) == 0)
        return UINT8_MAX;
    return seen | JsonNull | (isNumber(type) ? JsonInt | JsonDecimal : 0);
}

std::shared_ptr<Column> startColumn(const ColumnType& type, size_t rows) {
    auto column = makeColumn(type, rows);
    std::fill_n(column->texts(), rows, std::string_view());
    std::fill_n(column->nulls(), rows, true);
    return column;
}

}

class JsonRows::BlockReader {
public:
    BlockReader(const JsonRows& table, const JsonBlock& block, const std::vector<size_t>& columns, bool quick,
                const std::string& fileName, const Feed& feed)
        : table_(table), block_(block), columns_(columns), fileName_(fileName), feed_(feed),
          records_(block, fileName, quick), isWanted_(table.schema_.size()), cells_(table.schema_.size()) {
        for (const size_t column : columns)
            isWanted_[column] = true;
        origins_.reserve(block.mostRecords);
    }

    ScanResult read() {
        uint32_t position = 0;
        for (; records_.next(); ++position) {
            if (records_.problem().empty()) [[likely]]
                addRow(position);
            else
                addBadRow({records_.text(), position}, records_.problem());
        }
        ScanResult result{.skipped = records_.blankLines()};
        // No record is shorter than a byte, so these numbers ascend from block to block.
        result.rows = {{}, origins_.size(), {block_.offset}};
        if (origins_.size() < position) {
            auto positions = std::make_shared<RowList>();
            for (const Origin& origin : origins_)
                positions->push_back(origin.position);
            result.rows.numbers.offsets = positions;
        }
        for (const size_t column : columns_)
            result.rows.columns.push_back(finishColumn(column, refused_));
        for (const RowError& error : refused_.inRowOrder())
            addBadRow(origins_[error.row], error.message);
        result.rows = without(result.rows, refused_.rows());
        badRows_.moveInto(result, fileName_, feed_.locate ? "offset" : "line");
        return result;
    }

private:
    struct Origin {
        std::string_view text;
        uint32_t position;
    };

    /// Where the values of one key go.
    struct Target {
        /// Null where nothing wants them.
        Column* column = nullptr;
        /// The kinds of value that have been found to fit.
        uint8_t kinds = 0;
        bool keepsQuotes = false;
    };

    void addRow(uint32_t position) {
        const size_t row = origins_.size();
        origins_.push_back({records_.text(), position});
        targets_.resize(records_.keyCount());
        for (const auto& [value, key] : records_.members()) {
            const Target& target = targets_[key];
            if ((target.kinds & value.kind) == 0 && !admit(key, value)) [[unlikely]]
                continue;
            Column* column = target.column;
            if (!column || value.kind == JsonNull)
                continue;
            const size_t quote = value.kind == JsonString && !target.keepsQuotes ? 1 : 0;
            std::string_view cell(value.text.data() + quote, value.text.size() - 2 * quote);
            if (value.needsRewriting) {
                char* room = column->startText(value.text.size());
                cell = column->finishText(quote != 0 ? writeJsonContent(room, value.text)
                                                     : writeCompactJson(room, value.text));
            }
            column->texts()[row] = cell;
            column->nulls()[row] = false;
        }
    }

    /// Prepares for a key, or a kind of value under it, that the block has not had yet. False if the value
    /// does not go into a column.
    [[gnu::noinline]] bool admit(uint32_t key, const JsonToken& value) {
        const JsonSurvey& survey = table_.survey_;
        const auto found = survey.positions.find(records_.keyName(key));
        const uint8_t surveyed = found == survey.positions.end() ? 0 : survey.keys[found->second].kinds;
        if ((surveyed & value.kind) == 0 && feed_.lateKeys) {
            takeLate(records_.keyName(key), value, surveyed != 0);
            return false;
        }
        if ((surveyed & value.kind) == 0 && !survey.isSample) {
            throw RunError(
                "{}, line {}: the file changed while it was read, and {} now holds something new. Run the "
                "flow again once the file is complete.",
                fileName_, records_.lineOf(value.text.data()), inQuotes(records_.keyName(key)));
        }
        Target& target = targets_[key];
        target.kinds |= value.kind;
        if (target.column || found == survey.positions.end() || !isWanted_[found->second])
            return true;
        const ColumnType& type = table_.asRead_[found->second];
        cells_[found->second] = startColumn(type, block_.mostRecords);
        target.column = cells_[found->second].get();
        target.column->hold(block_.memory);
        target.keepsQuotes = type.type == Type::Json;
        return true;
    }

    void takeLate(const std::string& name, const JsonToken& value, bool isColumn) {
        if (isColumn) {
            refused_.add(
                origins_.size() - 1,
                fmt::format("{} holds {}, which is of another kind than in the first rows. Give it a "
                            "type in \"types\"; \"json\" takes any value.",
                            inQuotes(name), inQuotes(value.text)));
            return;
        }
        std::string compact(value.text.size(), '\0');
        compact.resize(writeCompactJson(compact.data(), value.text) - compact.data());
        feed_.lateKeys->add(block_.offset + origins_.back().position, {name, std::move(compact)});
    }

    ColumnPtr finishColumn(size_t column, RowErrors& errors) {
        const auto& [name, type] = table_.schema_[column];
        const std::shared_ptr<Column>& cells = cells_[column];
        if (!cells) {
            ColumnPtr& nulls = absent_[{type.type, type.encoding}];
            return nulls && nulls->type() == type ? nulls : nulls = makeNullColumn(type, origins_.size());
        }
        cells->shrink(origins_.size());
        return type == cells->type() ? cells : convert(cells, type.type, errors, name);
    }

    void addBadRow(const Origin& origin, std::string problem) {
        if (feed_.locate) {
            Message message = feed_.locate(origin.position, origin.text);
            return badRows_.add(origin.position, message.offset, message.text, std::move(problem),
                                std::move(message.partition));
        }
        badRows_.add(origin.position, records_.lineOf(origin.text.data()), origin.text, std::move(problem));
    }

    const JsonRows& table_;
    const JsonBlock& block_;
    const std::vector<size_t>& columns_;
    const std::string& fileName_;
    const Feed& feed_;
    JsonRecords records_;
    std::vector<bool> isWanted_;
    /// By the table's columns; null until the block has the key.
    std::vector<std::shared_ptr<Column>> cells_;
    /// The keys that the block lacks share a column of each type, which makes sparse keys cheap.
    std::map<std::pair<Type, Encoding>, ColumnPtr> absent_;
    std::vector<Target> targets_;
    std::vector<Origin> origins_;
    /// Good records with a value that does not fit its column.
    RowErrors refused_;
    BadRows badRows_;
};

JsonRows::JsonRows(JsonSurvey survey, const Json& types, std::string fileName, const Json& settings)
    : survey_(std::move(survey)), fileName_(std::move(fileName)) {
    for (JsonSurvey::Key& key : survey_.keys) {
        uint8_t& kinds = key.kinds;
        const bool isWhole = typeHolding(kinds).type == Type::Int;
        const bool hadOnlyNulls = (kinds & ~JsonNull) == 0;
        kinds = survey_.isStream ? kindsOnStream(kinds) : kinds;
        schema_.push_back({key.name, typeHolding(kinds)});
        schema_.back().type.sample.isWhole = isWhole && survey_.isStream;
        // A new table then makes it text, as it would from a file, and a string has no quotes there.
        schema_.back().type.sample.hasStrays |= hadOnlyNulls && survey_.isStream;
    }
    // Only all of a file's keys can show that a name is misspelt.
    for (const Json::Member& member : types.members()) {
        if ((survey_.records == 0 || survey_.isSample) && !findColumn(schema_, member.key))
            schema_.push_back({survey_.key(member.key).name});
    }
    asRead_ = typesOf(schema_);
    const std::vector<std::optional<Type>> declared = declaredTypes(types, schema_, fileName_);
    for (size_t column = 0; column < schema_.size(); ++column) {
        if (const std::optional<Type> type = declared[column]) {
            schema_[column].type = {*type};
            if (survey_.isStream)
                survey_.keys[column].kinds = UINT8_MAX;
            asRead_[column] = {type == Type::Json ? Type::Json : Type::Text};
        }
    }
    guessStrings(types, settings);
    findKeysInTwoCases(declared);
}

void JsonRows::findKeysInTwoCases(const std::vector<std::optional<Type>>& declared) {
    std::unordered_map<std::string, size_t> byLowerName;
    for (size_t column = 0; column < survey_.keys.size(); ++column) {
        const JsonSurvey::Key& key = survey_.keys[column];
        const size_t first = byLowerName.try_emplace(lowerAscii(key.name), column).first->second;
        const JsonSurvey::Key& other = survey_.keys[first];
        // Where a record has both, they are two things.
        if (first != column && key.records + other.records <= survey_.records &&
            !(declared[first] && declared[column]))
            refusals_[first] = refusals_[column] =
                fmt::format("{0}: the keys {1} and {2} may be one column or two. Name both in \"types\" to "
                            "read them as two, and use COALESCE({1}, {2}) to have one.",
                            fileName_, inQuotes(other.name), inQuotes(key.name));
    }
}

std::string JsonRows::refusalOf(size_t column) const {
    const auto found = refusals_.find(column);
    return found == refusals_.end() ? "" : found->second;
}

bool JsonRows::isSometimesAbsent(size_t column) const {
    return column < survey_.keys.size() && survey_.keys[column].records < survey_.records;
}

/// The columns that hold only strings are guessed as those of a CSV file are.
void JsonRows::guessStrings(const Json& types, const Json& settings) {
    CellTypes guesses(Json::object({{"types", types},
                                    {"dateFormat", settings["dateFormat"]},
                                    {"decimalMark", settings["decimalMark"]}}));
    CellTypes::Sample sample = guesses.startSample(schema_.size());
    for (size_t column = 0; column < schema_.size(); ++column) {
        const std::vector<std::string> strings = std::exchange(survey_.keys[column].strings, {});
        if ((survey_.keys[column].kinds & ~JsonNull) != JsonString)
            continue;
        for (const std::string& cell : strings) {
            if (guesses.isEvidence(cell))
                sample[column].addString(cell);
        }
    }
    guesses.addFile(namesOf(schema_), sample, false);
    guesses.settle(fileName_, survey_.isStream);
    decisions_ = guesses.decisions();
    for (size_t column = 0; column < schema_.size(); ++column) {
        if (sample[column].isBlank() || schema_[column].type.type == Type::Json)
            continue;
        schema_[column].type = guesses.schema()[column].type;
        asRead_[column] = guesses.typeIn(0, column);
        if (schema_[column].type.type == Type::Text)
            schema_[column].type.spelling.textCells = asRead_[column].spelling.textCells = TextCells::All;
        if (!survey_.isStream || types.has(schema_[column].name))
            continue;
        // The first rows may be just one, which settles no thousands and rules out no numbers.
        for (ColumnType* type : {&schema_[column].type, &asRead_[column]}) {
            type->spelling.grouped &=
                sample[column].provenMark() != 0 || !settings["decimalMark"].text().empty();
            type->sample.looksOrdered |= type->type == Type::Text;
        }
    }
}

ScanResult JsonRows::read(const JsonBlock& block, const std::vector<size_t>& columns, bool quick,
                          const std::string& fileName, const Feed& feed) const {
    return BlockReader(*this, block, columns, quick, fileName, feed).read();
}

}
