#include "connections/sqlite/sqlite_cells.h"

#include "connections/sql/write_checks.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <charconv>
#include <cmath>

namespace rowflow {
namespace {

/// By SQLite's rule for a column of numeric affinity.
bool looksLikeNumber(std::string_view text) {
    text = trimAscii(text);
    const auto skipAny = [&](std::string_view characters) {
        const bool isNext = !text.empty() && characters.find(text.front()) != std::string_view::npos;
        text.remove_prefix(isNext ? 1 : 0);
        return isNext;
    };
    const auto skipDigits = [&] {
        const size_t count = std::ranges::find_if_not(text, isDigit) - text.begin();
        text.remove_prefix(count);
        return count;
    };
    skipAny("+-");
    size_t digits = skipDigits();
    digits += skipAny(".") ? skipDigits() : 0;
    if (digits > 0 && skipAny("eE")) {
        skipAny("+-");
        digits = skipDigits();
    }
    return digits > 0 && text.empty();
}

/// The number of which `text` is the standard spelling.
template <class Number>
std::optional<Number> numberSpelledBy(std::string_view text) {
    Number number{};
    std::from_chars(text.begin(), text.end(), number);
    char own[maxSpelledSize];
    return text == std::string_view(own, writeValue(own, number)) ? std::optional(number) : std::nullopt;
}

/// The cells as floats. NULL where one is no number, or has more digits than a float's spelling.
ColumnPtr shortFloats(const ColumnPtr& cells) {
    RowErrors unread = RowErrors::withoutMessages();
    const ColumnPtr texts = asText(cells);
    const ColumnPtr read = convert(cells, Type::Float, unread);
    auto floats = makeColumn({Type::Float}, cells->size());
    for (size_t row = 0; row < cells->size(); ++row) {
        const std::string_view text = texts->texts()[row];
        floats->values<double>()[row] = read->values<double>()[row];
        if (read->isNull(row) || std::isnan(read->values<double>()[row]) ||
            std::ranges::count_if(text.substr(0, text.find_first_of("eE")), isDigit) >
                std::numeric_limits<double>::max_digits10)
            floats->setNull(row);
    }
    return floats;
}

}

StoredCells::StoredCells(const ColumnPtr& source, const std::string& name, const TargetColumn& target,
                         RowErrors& errors)
    : source_(source), name_(&name), readsNumbers_(affinityOf(target.declaration) == Affinity::Numeric),
      isReal_(storesOnlyFloats(target.declaration)),
      // Another database's strays pass through as they came; a file's are errors in a column with a type.
      passesStrays_(source->type().isSpelledAsDeclared() ||
                    (source->type().sample.hasStrays && target.declaration.empty())) {
    if (isMeantForText(target.declaration)) {
        values_ = asWrittenText(source);
        passesStrays_ = false;
        return;
    }
    const Type own = source->type().type;
    const Type declared = typeDeclaredBy(target.declaration).value_or(own);
    Type type = declared;
    if (isNumber(declared))
        type = own == Type::Float ? own : Type::Decimal;
    else if (isTime(declared))
        type = isTime(own) ? own : Type::Text;
    if (isNumber(type) && !passesStrays_)
        refuseCodes(source, name, errors);
    else if (isNumber(type) && source->type().isSpelledAsDeclared() && source->type().sample.hasStrays)
        refuseCodes(asText(source), name, errors);

    RowErrors strays = passesStrays_ ? RowErrors::withoutMessages() : errors.alike();
    type_ = type;
    values_ = convertForTable(source, type, strays, name);
    if (isReal_ && type == Type::Decimal && !strays.empty())
        floats_ = shortFloats(source);
    for (RowError& stray : passesStrays_ ? std::vector<RowError>() : strays.inRowOrder()) {
        if (!floats_ || floats_->isNull(stray.row))
            errors.add(stray.row, std::move(stray.message));
    }
    passesStrays_ = (passesStrays_ || floats_) && !strays.empty();
    // No time looks like a number.
    readsNumbers_ = readsNumbers_ && (passesStrays_ || !isTime(type));
    if (isTime(type) || isClock(type) || (isNumber(type) && affinityOf(target.declaration) == Affinity::Text))
        values_ = asText(values_);
}

std::vector<std::pair<std::string, std::string>>
StoredCells::otherSpellingsIn(const ColumnPtr& stored) const {
    const auto readWith = [&](const Spelling& spelling) {
        RowErrors unread = RowErrors::withoutMessages();
        return asText(convert(relabel(*stored, {type_, Encoding::Spelled, spelling}), type_, unread));
    };
    const ColumnPtr standard = readWith({});
    const ColumnPtr likeSource =
        source_->type().spelling == Spelling() ? standard : readWith(source_->type().spelling);
    std::vector<std::pair<std::string, std::string>> others;
    for (size_t row = 0; row < stored->size(); ++row) {
        const Column& read = standard->isNull(row) ? *likeSource : *standard;
        // A bool is written as a number.
        if (!read.isNull(row) && (type_ == Type::Bool || read.texts()[row] != stored->texts()[row]))
            others.emplace_back(read.texts()[row], stored->texts()[row]);
    }
    return others;
}

std::string StoredCells::writtenText(size_t row) const {
    return values_->isNull(row) ? std::string() : spell(*values_, row);
}

bool StoredCells::bind(SqliteStatement& statement, size_t parameter, size_t row) const {
    if (!boundAs_.empty()) {
        statement.bindText(parameter, boundAs_);
        return true;
    }
    if (values_->isNull(row)) {
        if (floats_ && !floats_->isNull(row)) {
            statement.bindFloat(parameter, floats_->values<double>()[row]);
            return true;
        }
        if (passesStrays_ && !source_->isNull(row))
            return bindText(statement, parameter, source_->texts()[row]);
        statement.bindNull(parameter);
        return true;
    }
    switch (values_->type().type) {
    case Type::Bool:
        statement.bindInt(parameter, values_->values<bool>()[row] ? 1 : 0);
        return true;
    case Type::Float:
        statement.bindFloat(parameter, values_->values<double>()[row]);
        return !std::isnan(values_->values<double>()[row]);
    case Type::Decimal:
        return bindDecimal(statement, parameter, withoutTrailingZeros(values_->values<Decimal>()[row]));
    case Type::Bytes:
        statement.bindBytes(parameter, values_->texts()[row]);
        return true;
    default:
        return bindText(statement, parameter, values_->texts()[row]);
    }
}

bool StoredCells::bindDecimal(SqliteStatement& statement, size_t parameter, Decimal value) const {
    if (const auto whole = exactInt(value); whole && !isReal_) {
        statement.bindInt(parameter, *whole);
        return true;
    }
    const double nearest = nearestFloat(value);
    statement.bindFloat(parameter, nearest);
    if (value.units > -powersOfTen[15] && value.units < powersOfTen[15])
        return true;
    char text[maxSpelledSize];
    Decimal back{};
    return parseDecimal({text, writeValue(text, nearest)}, {}, back) && back.units == value.units &&
           back.scale == value.scale;
}

/// Text that SQLite takes for a number is fit only if that number reads back as the same text.
bool StoredCells::bindText(SqliteStatement& statement, size_t parameter, std::string_view text) const {
    if (!readsNumbers_ || !looksLikeNumber(text)) {
        statement.bindText(parameter, text);
        return true;
    }
    if (const auto whole = numberSpelledBy<int64_t>(text); whole && !isReal_) {
        statement.bindInt(parameter, *whole);
        return true;
    }
    const std::optional<double> real = numberSpelledBy<double>(text);
    statement.bindFloat(parameter, real.value_or(0));
    return real && (isReal_ || std::trunc(*real) != *real || std::abs(*real) > 0x1p63);
}

std::string StoredCells::whyAltered(size_t row) const {
    const std::string cell = spell(values_->isNull(row) ? *source_ : *values_, row);
    if (values_->type().type == Type::Float && !values_->isNull(row))
        return fmt::format("SQLite cannot store the NaN in column {}. Replace it with NULLIF.",
                           inQuotes(*name_));
    if (isNumber(values_->type().type))
        return fmt::format("{} in column {} has more digits than the table's column keeps. Round it, or make "
                           "that column text: declared DECIMAL_TEXT, it is read back as a number.",
                           cell, inQuotes(*name_));
    return fmt::format("SQLite would turn {} in column {} into a number that is written otherwise. Give the "
                       "table's column a type with TEXT in its name.",
                       inQuotes(cell), inQuotes(*name_));
}

}
