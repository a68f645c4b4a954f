#include "algorithms/matching/cell_comparer.h"

#include "algorithms/hashing/same_key.h"
#include "algorithms/matching/sameness.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/intervals.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <algorithm>
#include <bit>

namespace rowflow {
namespace {

std::vector<Type> typesToRead(const ColumnType& before, const ColumnType& after) {
    if (before.isUnknown() && after.isUnknown())
        return {Type::Decimal, Type::Timestamp};
    // Text that may just be a column of numbers with many words in it goes by value, as it does in an order.
    const bool mayHaveValues = std::ranges::any_of(std::array{&before, &after}, [](const ColumnType* side) {
        return side->isUnknown() || side->sample.looksOrdered;
    });
    const Type type = comparedType(
        typeToCompare(before, after, mayHaveValues ? Comparing::ForOrder : Comparing::ForEquality)
            .value_or(Type::Text));
    return type == Type::Text ? std::vector<Type>() : std::vector{type};
}

bool contradict(const Spelling& a, const Spelling& b, Type type) {
    if (type == Type::Decimal)
        return (a.decimalMark != b.decimalMark && a.decimalMark != 0 && b.decimalMark != 0) ||
               (!a.units.empty() && !b.units.empty() && a.units != b.units);
    return a.dateFormat != b.dateFormat || (a.dateOrder != b.dateOrder && a.dateOrder != DateOrder::Unknown &&
                                            b.dateOrder != DateOrder::Unknown);
}

/// The rows whose cells are not the very same. Both columns have one storage.
RowList rowsWithOtherBytes(const Column& before, const Column& after, const RowList& rows) {
    RowList others;
    visitStorage(before.type().storage(), [&]<class T>(std::type_identity<T>) {
        const T* a = before.values<T>();
        const T* b = after.values<T>();
        const bool* aNulls = before.nulls();
        const bool* bNulls = after.nulls();
        for (const uint32_t row : rows) {
            bool isSame = aNulls[row] == bNulls[row];
            if constexpr (std::is_same_v<T, std::string_view>)
                isSame &= isSameKey(a[row], b[row]);
            else if constexpr (std::is_same_v<T, Decimal>)
                isSame &= decimals::compare(a[row], b[row]) == 0;
            else
                isSame &= std::bit_cast<std::array<char, sizeof(T)>>(a[row]) ==
                          std::bit_cast<std::array<char, sizeof(T)>>(b[row]);
            if (!isSame) [[unlikely]]
                others.push_back(row);
        }
    });
    return others;
}

/// A spelled column keeps the words that stood for NULL.
ColumnPtr textsOf(const ColumnPtr& cells) {
    return cells->type().storage() == Type::Text ? cells : asText(cells);
}

/// For two spellings of one number. Whole numbers and halves are no codes, as in a key.
bool mayBeTwoCodes(std::string_view a, std::string_view b, Decimal value) {
    const auto isBare = [](std::string_view cell) {
        return cell.find_first_not_of("0123456789.eE") == std::string_view::npos;
    };
    const Decimal shortest = withoutTrailingZeros(value);
    const bool isWholeOrHalf = shortest.scale <= 0 || (shortest.scale == 1 && shortest.units % 5 == 0);
    return isBare(a) && isBare(b) && (!isWholeOrHalf || hasBareExponent(a) || hasBareExponent(b));
}

bool areOtherUnits(std::string_view a, std::string_view b) {
    if (a.empty() || b.empty() || a == b)
        return false;
    std::string units;
    addUnits(units, a);
    addUnits(units, b);
    return areSeveralUnits(units);
}

}

struct CellComparer::Value {
    enum Kind : uint8_t { None, Number, Float, Bool, LocalTime, Instant, Duration };

    Kind kind = None;
    /// Apart from a Number, just bits that are equal for equal values.
    Decimal number{};
    std::string_view unit;
};

CellComparer::Side::Side(const ColumnType& type)
    : spelling(type.storage() == Type::Text ? type.spelling : Spelling()),
      unit(areSeveralUnits(spelling.units) || spelling.units == anyUnit ? "" : spelling.units),
      zerosMakeCodes(type.sample.isGuess || isStoredAsView(type.type) ||
                     spelling.textCells == TextCells::Some),
      mayHoldCodes(rowflow::mayHoldCodes(type) || type.type == Type::Text) {
    if (!spelling.units.empty())
        spelling.units = anyUnit;
}

CellComparer::Value CellComparer::Side::read(std::string_view cell, Type type) const {
    if (type == Type::Decimal) {
        if (zerosMakeCodes && isCode(cell, spelling))
            return {};
        if (Decimal number{}; parseDecimal(cell, spelling, number)) {
            const std::optional<Amount> amount = spelling.units.empty() ? std::nullopt : splitAmount(cell);
            return {Value::Number, number,
                    amount && !amount->unit.empty() ? amount->unit : std::string_view(unit)};
        }
        // A long id must not be rounded.
        if (double value = 0; !std::ranges::all_of(cell.substr(cell.starts_with('-') ? 1 : 0), [](char c) {
                return isDigit(c) || c == '.' || c == ',';
            }) && parseFloat(cell, spelling, value))
            return {Value::Float, {std::bit_cast<int64_t>(value)}};
    } else if (type == Type::Timestamp) {
        if (const std::optional<ParsedTime> time = parseTime(cell, spelling))
            return {time->hasZone ? Value::Instant : Value::LocalTime, {time->micros}};
    } else if (type == Type::Interval) {
        // A bare 90 may be in any unit.
        if (const std::optional<Interval> duration = parseDuration(cell, spelling);
            duration && !isJsonNumber(cell))
            return {Value::Duration, {std::bit_cast<Int128>(asHours(*duration))}};
    } else if (bool truth = false; parseBool(cell, truth)) {
        return {Value::Bool, {truth ? 1 : 0}};
    }
    return {};
}

CellComparer::Side CellComparer::Side::settled(bool otherWay) const {
    Side side = *this;
    side.spelling.decimalMark = otherWay ? ',' : '.';
    side.spelling.grouped = side.spelling.shortYears = true;
    if (spelling.dateOrder == DateOrder::Unknown)
        side.spelling.dateOrder = otherWay ? DateOrder::MonthFirst : DateOrder::DayFirst;
    return side;
}

CellComparer::CellComparer(std::string name, const ColumnType& before, const ColumnType& after,
                           Decimal tolerance)
    : name_(std::move(name)), before_(before), after_(after), tolerance_(tolerance),
      types_(typesToRead(before, after)), trustsBytes_(std::ranges::none_of(types_, [&](Type type) {
          return contradict(before.spelling, after.spelling, type);
      })) {}

std::string_view CellComparer::comparison() const {
    return types_.empty()                 ? "text"
           : types_.size() > 1            ? "numbers, times or text"
           : types_[0] == Type::Decimal   ? "numbers"
           : types_[0] == Type::Timestamp ? "times"
           : types_[0] == Type::Interval  ? "durations"
                                          : "bools";
}

bool CellComparer::areSame(const Value& before, const Value& after) const {
    if (before.kind != after.kind || before.kind == Value::None)
        return false;
    if (before.kind != Value::Number)
        return before.number.units == after.number.units;
    if (areOtherUnits(before.unit, after.unit))
        return false;
    const int order = decimals::compare(before.number, after.number);
    Decimal gap{};
    return order == 0 ||
           (tolerance_.units > 0 && decimals::add(before.number, decimals::negate(after.number), gap) &&
            decimals::compare(order < 0 ? decimals::negate(gap) : gap, tolerance_) <= 0);
}

CellComparer::Verdict CellComparer::judge(std::string_view before, std::string_view after, Type type) const {
    const Value old = before_.read(before, type);
    const Value now = after_.read(after, type);
    if (old.kind != Value::None && now.kind != Value::None) {
        if (!areSame(old, now))
            return Verdict::Changed;
        const bool isRespelled =
            old.kind == Value::Number && before != after && decimals::compare(old.number, now.number) == 0;
        return isRespelled && before_.mayHoldCodes && after_.mayHoldCodes &&
                       mayBeTwoCodes(before, after, old.number)
                   ? Verdict::SameNumber
                   : Verdict::Same;
    }
    if (before == after)
        return Verdict::Same;
    const bool beforeIsOpen = old.kind == Value::None && isAmbiguous(before, type, before_.spelling);
    const bool afterIsOpen = now.kind == Value::None && isAmbiguous(after, type, after_.spelling);
    if (!beforeIsOpen && !afterIsOpen)
        return Verdict::Changed;
    const auto isSameIf = [&](bool otherWay) {
        // A Value may refer to its Side.
        const Side first = before_.settled(otherWay);
        const Side second = after_.settled(otherWay);
        return areSame(beforeIsOpen ? first.read(before, type) : old,
                       afterIsOpen ? second.read(after, type) : now);
    };
    const bool isSame = isSameIf(false);
    if (isSame != isSameIf(true))
        return beforeIsOpen ? Verdict::BeforeIsOpen : Verdict::AfterIsOpen;
    return isSame ? Verdict::Same : Verdict::Changed;
}

/// N/A is NULL among numbers and stays a word among text, so two files can take one cell in both ways.
bool CellComparer::areNull(const Column& before, const Column& after, uint32_t row) const {
    if (!before.isNull(row) && !after.isNull(row))
        return false;
    const auto isNull = [&](const Column& own, const Column& other) {
        const std::string_view cell = own.texts()[row];
        return own.isNull(row) ||
               (!cell.empty() &&
                (cell == other.texts()[row] ||
                 (!types_.empty() && !own.type().spelling.hasGivenNulls && isUsualNullWord(cell))));
    };
    return isNull(before, after) && isNull(after, before);
}

CellComparer::Changes CellComparer::compare(const ColumnPtr& before, const ColumnPtr& after,
                                            const RowList& rows, RowErrors& errors) const {
    const bool areStoredAlike = before->type().storage() == after->type().storage();
    ColumnPtr old = areStoredAlike ? before : textsOf(before);
    ColumnPtr now = areStoredAlike ? after : textsOf(after);
    const RowList open = trustsBytes_ ? rowsWithOtherBytes(*old, *now, rows) : rows;
    Changes changes;
    if (open.empty())
        return changes;
    old = textsOf(take(*old, open));
    now = textsOf(take(*now, open));
    for (uint32_t index = 0; index < open.size(); ++index) {
        if (areNull(*old, *now, index))
            continue;
        const std::string_view a = old->texts()[index];
        const std::string_view b = now->texts()[index];
        const bool hasNull = old->isNull(index) || now->isNull(index);
        Verdict verdict = !hasNull && types_.empty() && a == b ? Verdict::Same : Verdict::Changed;
        for (size_t type = 0; !hasNull && type < types_.size() && verdict == Verdict::Changed; ++type) {
            // A number is not also tried as a time.
            if (type > 0 && before_.read(a, types_.front()).kind != Value::None)
                break;
            verdict = judge(a, b, types_[type]);
            if (verdict < Verdict::BeforeIsOpen)
                continue;
            const bool isBefore = verdict == Verdict::BeforeIsOpen;
            errors.add(open[index],
                       fmt::format("whether {} has changed from {} to {} depends on how {} is read. Set {} "
                                   "on the reader of \"{}\".",
                                   inQuotes(name_), inQuotes(a), inQuotes(b), inQuotes(isBefore ? a : b),
                                   types_[type] == Type::Decimal ? "\"decimalMark\""
                                                                 : "\"dateFormat\", such as \"DD/MM/YYYY\",",
                                   isBefore ? "before" : "after"));
        }
        if (verdict == Verdict::Changed)
            changes.rows.push_back(open[index]);
        else if (verdict == Verdict::SameNumber)
            changes.respelledCodes.push_back(open[index]);
    }
    return changes;
}

}
