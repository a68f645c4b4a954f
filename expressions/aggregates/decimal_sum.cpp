#include "expressions/aggregates/decimal_sum.h"

#include "runtime/functions/aggregate.h"

#include <boost/multiprecision/cpp_int.hpp>

namespace rowflow {
namespace {

constexpr Int128 decimalLimit = powersOfTen[Decimal::maxDigits];

bool fitsDecimal(Int128 units) {
    return units > -decimalLimit && units < decimalLimit;
}

bool rescale(Int128& units, int32_t digits) {
    return digits == 0 || units == 0 ||
           (digits <= Decimal::maxDigits && !__builtin_mul_overflow(units, powersOfTen[digits], &units));
}

}

struct DecimalSum::Wide {
    using Number = boost::multiprecision::int1024_t;

    Number units;
    int32_t scale = 0;

    void add(Number more, int32_t ofScale) {
        for (; scale < ofScale; ++scale)
            units *= 10;
        for (; ofScale < scale; ++ofScale)
            more *= 10;
        units += more;
    }
};

DecimalSum::~DecimalSum() {
    if (scale() == wideScale)
        delete wide_;
}

size_t DecimalSum::widen() {
    if (scale() == wideScale)
        return 0;
    const Int128 units = units_;
    wide_ = new Wide{units, scale()};
    setScale(wideScale);
    return sizeof(Wide);
}

size_t DecimalSum::addUnits(const Decimal& value) {
    if (scale() != wideScale) {
        const int32_t common = std::max(scale(), value.scale);
        Int128 own = units_;
        Int128 more = value.units;
        // Within a decimal's range, no number of narrow values can overflow it.
        if (rescale(own, common - scale()) && rescale(more, common - value.scale) &&
            !__builtin_add_overflow(own, more, &own) && fitsDecimal(own)) {
            units_ = own;
            setScale(common);
            return 0;
        }
    }
    const size_t taken = widen();
    wide_->add(value.units, value.scale);
    return taken;
}

size_t DecimalSum::addWideSquare(const Decimal& value) {
    tally_ += oneValue;
    const size_t taken = widen();
    wide_->add(Wide::Number(value.units) * value.units, value.scale * 2);
    return taken;
}

DecimalSum::Wide DecimalSum::asWide() const {
    return scale() == wideScale ? *wide_ : Wide{Int128{units_}, scale()};
}

size_t DecimalSum::merge(const DecimalSum& other) {
    tally_ += other.count() * oneValue;
    if (other.scale() != wideScale)
        return addUnits({other.units_, other.scale()});
    const size_t taken = widen();
    wide_->add(other.wide_->units, other.wide_->scale);
    return taken;
}

std::optional<Decimal> DecimalSum::value() const {
    if (scale() != wideScale && fitsDecimal(units_))
        return Decimal{units_, scale()};
    Wide sum = asWide();
    const auto fits = [&] { return abs(sum.units) < decimalLimit; };
    // Zeros at the end of a fraction are given up before the sum is refused.
    for (const bool isTooLong = !fits(); isTooLong && sum.scale > 0 && sum.units % 10 == 0; --sum.scale)
        sum.units /= 10;
    return fits() ? std::optional(Decimal{sum.units.convert_to<Int128>(), sum.scale}) : std::nullopt;
}

std::optional<Decimal> DecimalSum::spread(const DecimalSum& squares) const {
    if (Decimal all{}, square{}, difference{};
        scale() != wideScale && squares.scale() != wideScale && fitsDecimal(units_) &&
        fitsDecimal(squares.units_) &&
        decimals::multiply({squares.units_, squares.scale()}, {count(), 0}, all) &&
        decimals::multiply({units_, scale()}, {-units_, scale()}, square) &&
        decimals::add(all, square, difference))
        return difference;
    const Wide sum = asWide();
    Wide difference = squares.asWide();
    difference.units *= count();
    difference.add(-sum.units * sum.units, sum.scale * 2);
    for (; difference.scale > (difference.units < decimalLimit ? Decimal::maxScale : 0); --difference.scale)
        difference.units /= 10;
    if (difference.units >= decimalLimit)
        return std::nullopt;
    return Decimal{difference.units.convert_to<Int128>(), difference.scale};
}

void DecimalSum::save(std::string& bytes) const {
    appendBytes(bytes, tally_);
    if (scale() != wideScale)
        return appendBytes(bytes, Int128{units_});
    appendBytes(bytes, wide_->scale);
    bytes += wide_->units.str();
}

size_t DecimalSum::load(std::string_view bytes) {
    tally_ = takeBytes<uint64_t>(bytes);
    if (scale() != wideScale) {
        units_ = takeBytes<Int128>(bytes);
        return 0;
    }
    const auto scale = takeBytes<int32_t>(bytes);
    wide_ = new Wide{Wide::Number(std::string(bytes)), scale};
    return sizeof(Wide);
}

}
