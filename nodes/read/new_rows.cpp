#include "nodes/read/new_rows.h"

#include "expressions/functions/casts.h"
#include "nodes/read/reused_ids.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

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

/// An hour, if the number is a time between 2001 and a year from now, in a fraction of seconds since 1970.
std::optional<Decimal> hourOfEpoch(const Decimal& number, const Decimal& now) {
    constexpr double year = 366 * 86'400.0;
    for (const int64_t perSecond : {1'000, 1'000'000, 1'000'000'000}) {
        const double seconds = nearestFloat(number) / static_cast<double>(perSecond);
        if (seconds >= 1e9 && seconds <= nearestFloat(now) + year)
            return Decimal{3'600 * perSecond, 0};
    }
    return std::nullopt;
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
    : schema_(schema), column_(column), before_(before), printer_(schema, column.position, column.key),
      oldPrinter_(printer_.asAt(before, reprinted_)), now_(secondsOf(now.micros)),
      lastBefore_(column.placeOf(before.last)), fromBefore_(column.placeOf(before.from)), last_(lastBefore_),
      from_(fromBefore_), hasReachedLast_(!lastBefore_), hasMetEarlierRuns_(!lastBefore_),
      met_(before.given.size()) {
    // The rows that an older bookmark's overlap lacks have been given, and need only be remembered.
    if (before.format == 1 && lastBefore_) {
        std::optional<Decimal> wider = startOfOverlap(*lastBefore_);
        wider = wider && isBefore(*wider, column.start) ? column.start : wider;
        from_ = wider && isBefore(*wider, from_) ? wider : from_;
    }
    readFrom_ = from_;
    const bool givesChanged =
        column.givesChanged.value_or(!column.hasDefaultOverlap || (column.mayRepeat && goesById()));
    if (!givesChanged && before.format > 1 && !oldPrinter_.key().empty())
        isEdited_.resize(before.given.size());
}

/// Whether the progress value is the row's key, and so stays when the row is edited.
bool NewRows::goesById() const {
    const bool isTime = column_.isTime || (lastBefore_ && hourOfEpoch(*lastBefore_, now_));
    return !isTime && oldPrinter_.key() == std::vector{column_.position};
}

RowList NewRows::knownRows(const Column& places, const RowList& picked) const {
    RowList known = otherRows(picked, places.size());
    std::erase_if(known, [&](uint32_t row) {
        return places.isNull(row) || isBefore(places.values<Decimal>()[row], fromBefore_);
    });
    return known;
}

ColumnPtr NewRows::placesOf(const Batch& rows) const {
    const ColumnPtr& cells = rows.columns[column_.position];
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
    const Decimal overlap = column_.hasDefaultOverlap && !column_.isTime
                                ? hourOfEpoch(last, now_).value_or(column_.overlap)
                                : column_.overlap;
    Decimal from{};
    const bool exists = decimals::add(last, decimals::negate(overlap), from) &&
                        (!column_.isTime || from.units > midnightOf(firstDate) + 2 * microsPerDay);
    return exists ? std::optional(from) : std::nullopt;
}

void NewRows::advance(const Column& places) {
    for (size_t row = 0; row < places.size(); ++row) {
        const Decimal& place = places.values<Decimal>()[row];
        hasMetEarlierRuns_ = hasMetEarlierRuns_ || (!places.isNull(row) && !isBefore(*lastBefore_, place));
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

bool NewRows::takeGiven(RowPrint print) {
    print.identity = before_.format == 1 ? 0 : print.identity;
    const std::vector<RowPrint>& given = this->given();
    const size_t first = std::ranges::lower_bound(given, print) - given.begin();
    if (first == given.size() || first + met_[first] == given.size() || given[first + met_[first]] != print)
        return false;
    ++met_[first];
    return true;
}

/// Giving it would repeat a row in a table that is appended to.
bool NewRows::takeAsEdit(const RowPrint& print, const Decimal& place, CellTexts& texts, size_t row) {
    // A row that ties with the last time may have been changed within that very day or second.
    if (isEdited_.empty() || !(isBefore(place, lastBefore_) || goesById() || column_.givesChanged))
        return false;
    const std::vector<RowPrint>& given = this->given();
    const size_t original = std::ranges::lower_bound(given, RowPrint{print.identity, 0}) - given.begin();
    if (original == given.size() || given[original].identity != print.identity || met_[original] > 0 ||
        isEdited_[original])
        return false;
    isEdited_[original] = true;
    const bool mayBeNew = goesById() && !column_.givesChanged && !reprinted_ && !before_.cells.empty();
    edits_.push_back(
        {original, print, place, mayBeNew ? oldPrinter_.cellsOf(texts, row) : std::vector<uint32_t>()});
    return true;
}

/// A table that is refilled, or loses its last rows, may give their ids to new ones. Those come after all
/// unchanged rows, and keep nothing of the old ones. But so may an edit of a narrow row.
void NewRows::refuseReusedIds() const {
    constexpr size_t mostCompared = 200;
    const std::string& name = schema_[column_.position].name;
    const size_t idColumn = std::ranges::find(before_.columns, name) - before_.columns.begin();
    std::vector<ChangedRow> rows;
    std::vector<Decimal> ids;
    for (const Edit& edit : edits_) {
        if (!edit.cells.empty() && met_[edit.original] == 0 && !isBefore(edit.place, lastUnchanged_) &&
            rows.size() < mostCompared) {
            rows.push_back({edit.original, edit.cells});
            ids.push_back(edit.place);
        }
    }
    if (const std::optional<size_t> stranger = firstStranger(rows, before_, idColumn))
        throw RunError("the row whose {} is {} differs from the one that was loaded, and no later row is as "
                       "it was. It may be an edit, or a new row that has got an old id, as after a table is "
                       "refilled. Set \"incremental.changedRows\" to \"skip\" for edits, or to \"give\".",
                       inQuotes(name), column_.textOf(ids[*stranger]));
}

/// A row is an edit only if the old one is gone and the key tells all rows apart. Otherwise the old
/// one may have moved to a later value, and left its place to a new row.
void NewRows::settleEdits() {
    if (edits_.empty())
        return;
    std::ranges::sort(keys_);
    // Two rows may have one time, even if these do not.
    const bool isTime =
        column_.key.empty() && oldPrinter_.key() == std::vector{column_.position} && !goesById();
    const bool isKey = !isTime && std::ranges::adjacent_find(keys_) == keys_.end() &&
                       std::ranges::adjacent_find(given(), {}, &RowPrint::identity) == given().end();
    if (isKey)
        refuseReusedIds();
    for (const Edit& edit : std::exchange(edits_, {})) {
        const bool isOldGone = met_[edit.original] == 0;
        if (!isOldGone || !isKey)
            passedOver_.insert(edit.print);
        doubtfulRows_ += isOldGone && !isKey ? 1 : 0;
    }
}

bool NewRows::isRecent(const Column& places, size_t row) const {
    return places.isNull(row) || !isBefore(places.values<Decimal>()[row], from_);
}

void NewRows::remember(const Column& places, CellTexts& texts, size_t row, const RowPrint& print) {
    std::vector<uint32_t> cells = keepsCells_ ? printer_.cellsOf(texts, row) : std::vector<uint32_t>();
    if (places.isNull(row))
        unplaced_.push_back({0, print, std::move(cells)});
    else
        recent_.push_back({nearestFloat(places.values<Decimal>()[row]), print, std::move(cells)});
}

RowList NewRows::pick(const Batch& rows) {
    const ColumnPtr places = placesOf(rows);
    advance(*places);
    CellTexts texts(rows);
    const bool printsAlike = printer_ == oldPrinter_;
    RowList picked;
    RowList toRemember;
    for (uint32_t row = 0; row < rows.rows; ++row) {
        const Decimal& place = places->values<Decimal>()[row];
        const bool isPlaced = !places->isNull(row);
        const bool isOld = isPlaced && isBefore(place, fromBefore_);
        if (!isEdited_.empty() && !isOld && keys_.size() < mostRemembered)
            keys_.push_back(oldPrinter_.keyOf(texts, row));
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
        const RowPrint print = oldPrinter_.printOf(texts, row);
        if (takeGiven(print)) {
            if (isPlaced && !isBefore(place, lastUnchanged_))
                lastUnchanged_ = place;
        } else if (!isPlaced || !takeAsEdit(print, place, texts, row)) {
            picked.push_back(row);
        }
        if (isRecent(*places, row))
            remember(*places, texts, row, printsAlike ? print : printer_.printOf(texts, row));
    }
    constexpr size_t mostUnhashed = 8;
    if (!toRemember.empty())
        unhashed_.push_back({rows, places, std::move(toRemember)});
    if (unhashed_.size() > mostUnhashed)
        hashOldestBatch();
    if (unplaced_.size() > mostRemembered)
        refuseTooMany();
    if (recent_.size() + unplaced_.size() >= forgetAt_)
        forgetEarlier();
    return picked;
}

RowList NewRows::pickPassedOver(const Batch& rows) {
    CellTexts texts(rows);
    RowList picked;
    for (uint32_t row = 0; row < rows.rows && !passedOver_.empty(); ++row) {
        if (passedOver_.extract(oldPrinter_.printOf(texts, row)))
            picked.push_back(row);
    }
    return picked;
}

void NewRows::hashOldestBatch() {
    const Unhashed& oldest = unhashed_.front();
    CellTexts texts(oldest.batch);
    for (const uint32_t row : oldest.rows) {
        if (isRecent(*oldest.places, row))
            remember(*oldest.places, texts, row, printer_.printOf(texts, row));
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
    const size_t remembered = recent_.size() + unplaced_.size();
    keepsCells_ = keepsCells_ && remembered * schema_.size() <= mostCells;
    forgetAt_ = std::max(forgetAt_, remembered + remembered / 2);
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
    settleEdits();
    Bookmark after{last_ ? column_.textOf(*last_) : "", from_ ? column_.textOf(*from_) : ""};
    printer_.describeIn(after);
    std::ranges::move(unplaced_, std::back_inserter(recent_));
    std::ranges::sort(recent_, {}, &Recent::print);
    for (const Recent& row : std::exchange(recent_, {})) {
        after.given.push_back(row.print);
        if (keepsCells_)
            after.cells.insert(after.cells.end(), row.cells.begin(), row.cells.end());
    }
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
