#include "connections/formats/inference/stream_types.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <utility>

namespace rowflow {
namespace {

/// What a cell shows about its column's spelling. 1.234, 1,234 and 01/02/2026 are open: they have two
/// readings.
enum SpellingClue : uint8_t {
    DecimalPoint = 1,
    DecimalComma = 2,
    OpenPoint = 4,
    OpenComma = 8,
    DayFirst = 16,
    MonthFirst = 32,
    OpenDate = 64,
    Code = 128
};

constexpr uint8_t numberKinds = DecimalPoint | DecimalComma | OpenPoint | OpenComma;
constexpr uint8_t openKinds = OpenPoint | OpenComma | OpenDate;
constexpr uint8_t dateKinds = DayFirst | MonthFirst | OpenDate;

/// So many words show that a column is text.
constexpr size_t enoughWords = 100;

uint8_t numberKindOf(std::string_view cell) {
    if (cell.starts_with('0') && isDigitCode(cell))
        return Code;
    const size_t mark = cell.find_first_of(".,");
    if (mark == cell.npos)
        return 0;
    Decimal value{};
    const bool withPoint = parseDecimal(cell, anyAmount('.'), value);
    const bool withComma = parseDecimal(cell, anyAmount(','), value);
    if (withPoint && withComma)
        return cell[mark] == '.' ? OpenPoint : OpenComma;
    return withPoint ? DecimalPoint : withComma ? DecimalComma : 0;
}

uint8_t dateKindOf(std::string_view cell) {
    if (cell.empty() || !isDigit(cell.front()))
        return 0;
    const auto dayFirst = parseTime(cell, {.dateOrder = DateOrder::DayFirst});
    const auto monthFirst = parseTime(cell, {.dateOrder = DateOrder::MonthFirst});
    if (dayFirst && monthFirst)
        return dayFirst->micros == monthFirst->micros ? 0 : OpenDate;
    return dayFirst ? DayFirst : monthFirst ? MonthFirst : 0;
}

/// The cell's kind if it is among those `wanted`, or 0.
uint8_t kindOf(std::string_view cell, uint8_t wanted) {
    cell = trimAscii(cell);
    const uint8_t ofNumber = (wanted & ~dateKinds) != 0 ? numberKindOf(cell) & wanted : 0;
    return ofNumber != 0 || (wanted & dateKinds) == 0 ? ofNumber : dateKindOf(cell) & wanted;
}

/// Whether a column that was taken for text has only a few words, and none of them a code.
bool mayYetHoldValues(const Column& cells, size_t rows) {
    const std::span texts(cells.texts(), rows);
    return std::ranges::none_of(texts, [](std::string_view cell) { return isDigitCode(cell); }) &&
           rows - std::ranges::count(texts, std::string_view()) < enoughWords;
}

}

void StreamTypes::Reading::respell(Batch& rows, const std::vector<size_t>& columns) const {
    for (size_t index = 0; index < columns.size(); ++index) {
        if (ColumnPtr& column = rows.columns[index]; column->type() != types[columns[index]])
            column = relabel(*column, types[columns[index]]);
    }
}

std::string StreamTypes::Reading::valueOf(std::string_view cell, size_t column) const {
    RowErrors errors = RowErrors::withoutMessages();
    Batch row{{cells.read(0, column, 1, errors, [&](Column& text, size_t) { text.setText(0, cell); })}, 1};
    respell(row, {column});
    const Type type = dateKindOf(trimAscii(cell)) == 0 ? Type::Decimal : Type::Timestamp;
    const ColumnPtr value = types[column].type == Type::Text
                                ? convert(row.columns[0], type, errors)
                                : convert(row.columns[0], types[column].type, errors);
    return errors.empty() && !value->isNull(0) ? spell(*value, 0) : "";
}

StreamTypes::StreamTypes(Json settings, std::vector<std::string> names, bool semicolons, std::string owner,
                         const Batch& first)
    : settings_(std::move(settings)), names_(std::move(names)), semicolons_(semicolons),
      owner_(std::move(owner)), awaited_(names_.size()), openCells_(names_.size()), rowsSeen_(first.rows) {
    const CellTypes blank(settings_);
    sample_ = blank.startSample(names_.size());
    if (first.rows > 0) {
        blank.addToSample(sample_, first);
        nextLine_ = first.numbers[first.rows - 1] + 1;
    }
    const Schema guessed = settled(sample_).schema();
    const std::vector<std::optional<Type>> declared = declaredTypes(settings_["types"], guessed, owner_);
    for (size_t column = 0; column < guessed.size(); ++column) {
        const Type type = guessed[column].type.type;
        if (isNumber(type)) {
            awaited_[column] = numberKinds | (declared[column] ? 0 : Code);
        } else if (isTime(type)) {
            awaited_[column] = dateKinds;
        } else if (type == Type::Text && !declared[column] &&
                   (first.rows == 0 || mayYetHoldValues(*first.columns[column], first.rows))) {
            // It counts as empty so far, so that a later 9 and 10 are not ordered as text.
            sample_[column] = blank.startSample(1).front();
            awaited_[column] = numberKinds | dateKinds;
        }
    }
    schema_ = settled(sample_).schema();
    valueSample_ = sample_;
    for (size_t row = 0; row < first.rows; ++row)
        addToSamples(first, row, newsIn(first, row));
    reading_ = newReading();
    for (size_t column = 0; column < schema_.size(); ++column)
        schema_[column].type = reading_->types[column];
}

CellTypes StreamTypes::settled(const CellTypes::Sample& sample) const {
    CellTypes types(settings_);
    types.addFile(names_, sample, semicolons_);
    types.settle(owner_, true);
    return types;
}

std::shared_ptr<const StreamTypes::Reading> StreamTypes::newReading() const {
    Reading reading{settled(sample_), typesOf(schema_)};
    const CellTypes ofValues = settled(valueSample_);
    for (size_t column = 0; column < schema_.size(); ++column) {
        if (ColumnType& type = reading.types[column]; type.encoding != Encoding::Value)
            type.spelling =
                (type.type == Type::Text ? ofValues : reading.cells).schema()[column].type.spelling;
    }
    return std::make_shared<const Reading>(std::move(reading));
}

StreamTypes::News StreamTypes::newsIn(const Batch& rows, size_t row) const {
    News news;
    for (size_t column = 0; column < awaited_.size(); ++column) {
        if (const uint8_t kind = kindOf(rows.columns[column]->texts()[row], awaited_[column]); kind != 0)
            news[column] = kind;
    }
    return news;
}

void StreamTypes::addToSamples(const Batch& rows, size_t row, const News& news) {
    for (const auto& [column, kind] : news) {
        awaited_[column] &= ~kind;
        if (kind == Code)
            continue;
        const std::string_view cell = rows.columns[column]->texts()[row];
        if ((kind & openKinds) != 0)
            openCells_[column].emplace_back(cell);
        valueSample_[column].add(cell);
        if (schema_[column].type.type != Type::Text)
            sample_[column].add(cell);
    }
}

std::optional<uint64_t> StreamTypes::review(const Batch& rows) {
    for (size_t row = 0; row < rows.rows && isLearning(); ++row) {
        const uint64_t line = rows.numbers[row];
        if (line < nextLine_)
            continue;
        const News news = newsIn(rows, row);
        if (row > 0 && (next_ || !news.empty()))
            return line;
        if (next_)
            reading_ = std::exchange(next_, nullptr);
        if (!news.empty())
            learn(rows, row, news);
        nextLine_ = line + 1;
        ++rowsSeen_;
    }
    return std::nullopt;
}

void StreamTypes::learn(const Batch& rows, size_t row, const News& news) {
    const std::vector<std::vector<std::string>> earlier = openCells_;
    addToSamples(rows, row, news);
    std::shared_ptr<const Reading> learnt = newReading();
    const std::string place = fmt::format("line {} of {}", rows.numbers[row], owner_);
    bool isContradiction = false;
    for (size_t column = 0; column < schema_.size(); ++column) {
        const uint8_t kind = news.contains(column) ? news.at(column) : 0;
        if (kind == Code)
            warnings_.push_back(fmt::format(
                "{} has the code {} in the column {}, which its first rows made one "
                "of numbers. If it holds codes, make it text with \"types\".",
                place, inQuotes(rows.columns[column]->texts()[row]), inQuotes(schema_[column].name)));
        for (const std::string& cell : earlier[column]) {
            const std::string before = reading_->valueOf(cell, column);
            if (before.empty() || before == learnt->valueOf(cell, column))
                continue;
            warnings_.push_back(
                fmt::format("{} in the column {} was taken for {}, which {} puts in doubt. Set "
                            "\"decimalMark\" or \"dateFormat\".",
                            inQuotes(cell), inQuotes(schema_[column].name), before, place));
            isContradiction = isContradiction || (kind & ~(openKinds | Code)) != 0;
            break;
        }
    }
    // A cell that shows earlier ones to be misread must not pass: read the old way, it has no value.
    (isContradiction ? next_ : reading_) = std::move(learnt);
}

}
