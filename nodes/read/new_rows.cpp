#include "nodes/read/new_rows.h"

#include "expressions/functions/casts.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <xxhash.h>

#include <algorithm>

namespace rowflow {
namespace {

Decimal secondsOf(int64_t micros) {
    return {micros, 6};
}

bool isBefore(const Decimal& place, const std::optional<Decimal>& other) {
    return other && decimals::compare(place, *other) < 0;
}

}

std::optional<Decimal> ProgressColumn::placeOf(std::string_view text) const {
    if (Decimal number{}; !isTime)
        return parseDecimal(text, {}, number) ? std::optional(number) : std::nullopt;
    const std::optional<ParsedTime> time = parseTime(text, {});
    return time ? std::optional(secondsOf(time->micros)) : std::nullopt;
}

std::string ProgressColumn::textOf(const Decimal& place) const {
    char text[maxSpelledSize];
    if (!isTime)
        return {text, writeValue(text, withoutTrailingZeros(place))};
    return {text, writeValue(text, Timestamp{static_cast<int64_t>(place.units)})};
}

Predicate ProgressColumn::since(const Decimal& from) const {
    return {Predicate::Kind::Since, position, isTime ? Type::Timestamp : Type::Decimal, {textOf(from)}};
}

NewRows::NewRows(const Schema& schema, const ProgressColumn& column, const Bookmark& before, Instant now)
    : schema_(schema), column_(column), before_(before), now_(secondsOf(now.micros)),
      lastBefore_(column.placeOf(before.last)), fromBefore_(column.placeOf(before.from)), last_(lastBefore_),
      from_(fromBefore_), hasReachedLast_(!lastBefore_), met_(before.given.size()) {}

ColumnPtr NewRows::placesOf(const ColumnPtr& cells) const {
    RowErrors strays;
    if (!column_.isTime)
        return convert(cells->type().storage() == Type::Float ? asText(cells) : cells, Type::Decimal, strays);
    const ColumnPtr times = instantsOf(cells, Type::Timestamp, strays, {});
    for (const uint32_t row : cells->type().type == Type::Text ? strays.rows() : RowList()) {
        if (!cells->texts()[row].empty())
            throw RunError(
                "an incremental load needs numbers or times, but the text column {} has {}. Choose "
                "another column, or CAST this one in a \"query\".",
                inQuotes(schema_[column_.position].name), inQuotes(cells->texts()[row]));
    }
    auto places = makeColumn({Type::Decimal}, times->size());
    std::copy_n(times->nulls(), times->size(), places->nulls());
    std::transform(times->values<Instant>(), times->values<Instant>() + times->size(),
                   places->values<Decimal>(), [](Instant time) { return secondsOf(time.micros); });
    return places;
}

void NewRows::advance(const Column& places) {
    for (size_t row = 0; row < places.size(); ++row) {
        const Decimal& place = places.values<Decimal>()[row];
        if (places.isNull(row) || isBefore(place, fromBefore_))
            continue;
        hasReachedLast_ = hasReachedLast_ || !isBefore(place, lastBefore_);
        // One mistyped year must not make all the rows until then count as old.
        if (!isBefore(place, last_) && !(column_.isTime && isBefore(now_, place)))
            last_ = place;
    }
    Decimal from{};
    // Rows before the old start were not read, so they cannot be told apart now.
    if (last_ && decimals::add(*last_, decimals::negate(column_.overlap), from) && !isBefore(from, from_) &&
        (!column_.isTime || from.units > midnightOf(firstDate) + 2 * microsPerDay))
        from_ = from;
}

/// A NULL adds nothing, so that a column added to the table does not make the old rows new.
RowPrint NewRows::printOf(const std::vector<ColumnPtr>& texts, size_t row) {
    buffer_.clear();
    for (size_t column = 0; column < texts.size(); ++column) {
        if (texts[column]->isNull(row))
            continue;
        // The byte is never part of UTF-8.
        buffer_.append(schema_[column].name)
            .append("\xFF")
            .append(texts[column]->texts()[row])
            .append("\xFF");
    }
    const XXH128_hash_t hash = XXH3_128bits(buffer_.data(), buffer_.size());
    return {hash.high64, hash.low64};
}

bool NewRows::takeGiven(const RowPrint& print) {
    const std::vector<RowPrint>& given = before_.given;
    const size_t first = std::ranges::lower_bound(given, print) - given.begin();
    if (first == given.size() || first + met_[first] == given.size() || given[first + met_[first]] != print)
        return false;
    ++met_[first];
    return true;
}

RowList NewRows::pick(const Batch& rows) {
    const ColumnPtr places = placesOf(rows.columns[column_.position]);
    advance(*places);
    std::vector<ColumnPtr> texts;
    std::ranges::transform(rows.columns, std::back_inserter(texts), asText);
    RowList picked;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        const Decimal& place = places->values<Decimal>()[row];
        const bool isPlaced = !places->isNull(row);
        if (isPlaced && isBefore(place, fromBefore_))
            continue;
        const bool isRecent = !isPlaced || !isBefore(place, from_);
        const RowPrint print = isRecent || !met_.empty() ? printOf(texts, row) : RowPrint();
        if (!takeGiven(print))
            picked.push_back(row);
        if (!isPlaced)
            unplaced_.push_back(print);
        else if (isRecent)
            recent_.push_back({nearestFloat(place), print});
    }
    if (unplaced_.size() > mostRemembered)
        refuseTooMany();
    if (recent_.size() >= forgetAt_)
        forgetEarlier();
    return picked;
}

void NewRows::forgetEarlier() {
    const double from = from_ ? nearestFloat(*from_) : -HUGE_VAL;
    std::erase_if(recent_, [&](const Recent& row) { return row.place < from; });
    // Later rows may yet leave all of these behind.
    if (recent_.size() > mostRemembered) {
        overflow_ = std::max(overflow_.value_or(from), std::ranges::max(recent_, {}, &Recent::place).place);
        recent_.clear();
    }
    if (overflow_ < from)
        overflow_.reset();
    forgetAt_ = std::max(forgetAt_, recent_.size() + recent_.size() / 2);
}

Bookmark NewRows::finish() {
    forgetEarlier();
    if (overflow_ || recent_.size() + unplaced_.size() > mostRemembered)
        refuseTooMany();
    Bookmark after{last_ ? column_.textOf(*last_) : "", from_ ? column_.textOf(*from_) : "",
                   std::move(unplaced_)};
    for (const Recent& row : std::exchange(recent_, {}))
        after.given.push_back(row.print);
    std::ranges::sort(after.given);
    return after;
}

void NewRows::refuseTooMany() const {
    throw RunError(
        "more than {} rows have the last value of {}, one within \"overlap\" of it, a time in the "
        "future or no value, so the next run could not tell which are new. Choose a finer column, or "
        "fill in its NULLs with COALESCE in a \"query\".",
        mostRemembered, inQuotes(schema_[column_.position].name));
}

}
