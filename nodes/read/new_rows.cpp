#include "nodes/read/new_rows.h"

#include "expressions/functions/casts.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <utility>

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
      from_(fromBefore_), hasReachedLast_(!lastBefore_), met_(before.given.size()) {
    // The rows that an older bookmark's overlap lacks have been given, and need only be remembered.
    if (before.format == 1 && lastBefore_) {
        std::optional<Decimal> wider = startOfOverlap(*lastBefore_);
        wider = wider && isBefore(*wider, column.start) ? column.start : wider;
        from_ = wider && isBefore(*wider, from_) ? wider : from_;
    }
    readFrom_ = from_;
    if (column.hasDefaultOverlap && before.format > 1 &&
        std::ranges::adjacent_find(before.given, {}, &RowPrint::identity) == before.given.end())
        isEdited_.resize(before.given.size());
}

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

std::optional<Decimal> NewRows::startOfOverlap(const Decimal& last) const {
    Decimal from{};
    const bool exists = decimals::add(last, decimals::negate(column_.overlap), from) &&
                        (!column_.isTime || from.units > midnightOf(firstDate) + 2 * microsPerDay);
    return exists ? std::optional(from) : std::nullopt;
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
    // Rows before the old start were not read, so they cannot be told apart now.
    if (const auto from = last_ ? startOfOverlap(*last_) : std::nullopt; from && !isBefore(*from, from_))
        from_ = from;
}

/// A NULL adds nothing, so that a column added to the table does not make the old rows new.
RowPrint NewRows::printOf(const Batch& rows, std::vector<ColumnPtr>& texts, size_t row) {
    if (texts.empty())
        std::ranges::transform(rows.columns, std::back_inserter(texts), asText);
    buffer_.clear();
    size_t firstCellEnd = 0;
    for (size_t column = 0; column < texts.size(); ++column) {
        if (texts[column]->isNull(row))
            continue;
        // The byte is never part of UTF-8.
        buffer_.append(schema_[column].name)
            .append("\xFF")
            .append(texts[column]->texts()[row])
            .append("\xFF");
        firstCellEnd = firstCellEnd == 0 ? buffer_.size() : firstCellEnd;
    }
    const std::string_view value = texts[column_.position]->texts()[row];
    return {XXH3_64bits_withSeed(buffer_.data(), firstCellEnd, XXH3_64bits(value.data(), value.size())),
            XXH3_128bits(buffer_.data(), buffer_.size()).low64};
}

bool NewRows::takeGiven(RowPrint print) {
    print.identity = before_.format == 1 ? 0 : print.identity;
    const std::vector<RowPrint>& given = before_.given;
    const size_t first = std::ranges::lower_bound(given, print) - given.begin();
    if (first == given.size() || first + met_[first] == given.size() || given[first + met_[first]] != print)
        return false;
    ++met_[first];
    return true;
}

/// Giving it would repeat a row in a table that is appended to.
bool NewRows::takeAsEdit(const RowPrint& print) {
    if (isEdited_.empty())
        return false;
    const std::vector<RowPrint>& given = before_.given;
    const size_t original = std::ranges::lower_bound(given, RowPrint{print.identity, 0}) - given.begin();
    if (original == given.size() || given[original].identity != print.identity || met_[original] > 0 ||
        isEdited_[original])
        return false;
    isEdited_[original] = true;
    edits_.push_back({original, print});
    return true;
}

bool NewRows::isRecent(const Column& places, size_t row) const {
    return places.isNull(row) || !isBefore(places.values<Decimal>()[row], from_);
}

void NewRows::remember(const Column& places, size_t row, const RowPrint& print) {
    if (places.isNull(row))
        unplaced_.push_back(print);
    else
        recent_.push_back({nearestFloat(places.values<Decimal>()[row]), print});
}

RowList NewRows::pick(const Batch& rows) {
    const ColumnPtr places = placesOf(rows.columns[column_.position]);
    advance(*places);
    std::vector<ColumnPtr> texts;
    RowList picked;
    RowList toRemember;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        const Decimal& place = places->values<Decimal>()[row];
        const bool isPlaced = !places->isNull(row);
        const bool isOld = isPlaced && isBefore(place, fromBefore_);
        // A time past the last one may have been given while it lay in the future.
        const bool mayBeKnown =
            !isOld && !met_.empty() &&
            (!isPlaced || column_.isTime || (lastBefore_ && !isBefore(*lastBefore_, place)));
        if (!mayBeKnown) {
            if (!isOld)
                picked.push_back(row);
            toRemember.push_back(row);
            continue;
        }
        const RowPrint print = printOf(rows, texts, row);
        if (!takeGiven(print) && !(isPlaced && isBefore(place, lastBefore_) && takeAsEdit(print)))
            picked.push_back(row);
        if (isRecent(*places, row))
            remember(*places, row, print);
    }
    constexpr size_t mostUnhashed = 8;
    if (!toRemember.empty())
        unhashed_.push_back({rows, places, std::move(toRemember)});
    if (unhashed_.size() > mostUnhashed)
        hashOldestBatch();
    if (unplaced_.size() > mostRemembered)
        refuseTooMany();
    if (recent_.size() >= forgetAt_)
        forgetEarlier();
    return picked;
}

RowList NewRows::pickPassedOver(const Batch& rows) {
    std::vector<ColumnPtr> texts;
    RowList picked;
    for (uint32_t row = 0; row < rows.rows && !passedOver_.empty(); ++row) {
        if (passedOver_.extract(printOf(rows, texts, row)))
            picked.push_back(row);
    }
    return picked;
}

void NewRows::hashOldestBatch() {
    const Unhashed& oldest = unhashed_.front();
    std::vector<ColumnPtr> texts;
    for (const uint32_t row : oldest.rows) {
        if (isRecent(*oldest.places, row))
            remember(*oldest.places, row, printOf(oldest.batch, texts, row));
    }
    unhashed_.pop_front();
}

void NewRows::forgetEarlier() {
    const double from = from_ ? nearestFloat(*from_) : -HUGE_VAL;
    std::erase_if(recent_, [&](const Recent& row) { return row.place < from || row.place <= overflow_; });
    const auto forgetUpTo = [&](double latest) {
        std::erase_if(recent_, [&](const Recent& row) {
            if (row.place <= latest)
                overflow_ = std::max(overflow_.value_or(row.place), row.place);
            return row.place <= latest;
        });
    };
    if (column_.hasDefaultOverlap && last_ && recent_.size() > column_.mostInOverlap) {
        const auto firstSpare = recent_.begin() + static_cast<ptrdiff_t>(column_.mostInOverlap);
        std::ranges::nth_element(recent_, firstSpare, std::greater(), &Recent::place);
        forgetUpTo(std::min(firstSpare->place, std::nextafter(nearestFloat(*last_), -HUGE_VAL)));
    }
    // Later rows may yet leave all of these behind.
    if (recent_.size() > mostRemembered)
        forgetUpTo(HUGE_VAL);
    if (overflow_ < from)
        overflow_.reset();
    forgetAt_ = std::max(forgetAt_, recent_.size() + recent_.size() / 2);
}

/// To the earliest row that is still remembered.
void NewRows::shrinkOverlap() {
    if (!column_.hasDefaultOverlap || !last_ || overflow_ >= nearestFloat(*last_))
        refuseTooMany();
    const std::optional<Decimal> widest = std::exchange(from_, last_);
    if (recent_.empty())
        return;
    const double earliest = std::ranges::min(recent_, {}, &Recent::place).place;
    char text[maxSpelledSize];
    const std::optional<Decimal> from = column_.isTime ? secondsOf(std::llround(earliest * 1e6))
                                                       : column_.placeOf({text, writeValue(text, earliest)});
    if (from && isBefore(*from, last_))
        from_ = isBefore(*from, widest) ? widest : from;
}

Bookmark NewRows::finish() {
    while (!unhashed_.empty())
        hashOldestBatch();
    forgetEarlier();
    if (recent_.size() + unplaced_.size() > mostRemembered)
        refuseTooMany();
    if (overflow_)
        shrinkOverlap();
    for (const Edit& edit : std::exchange(edits_, {})) {
        if (met_[edit.original] > 0)
            passedOver_.insert(edit.print);
    }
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
