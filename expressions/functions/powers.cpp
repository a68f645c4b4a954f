#include "expressions/functions/decimal_powers.h"
#include "expressions/functions/families.h"
#include "expressions/functions/spelled.h"
#include "runtime/functions/row_body.h"
#include "runtime/values/decimal_math.h"

#include <cmath>

namespace rowflow {
namespace {

/// A function of one number, on floats and on decimals.
struct Curve {
    Text name;
    double (*onFloat)(double);
    std::optional<Decimal> (*onDecimal)(const Decimal&);
    /// The lowest sign that the argument may have.
    int leastSign;
};

template <class T>
Call::NoValue undefined(Call& call, Text name, const T& number) {
    return call.fail("{} is not defined for {}. Leave such values out with CASE, or use TRY.", name,
                     spelled(number));
}

Decimal fitted(Call& call, Text name, const Decimal& argument, const std::optional<Decimal>& result) {
    if (!result)
        return call.fail("{} of {} needs more than a decimal's 38 digits. Cast it to float.", name,
                         spelled(argument));
    return *result;
}

double inRange(Call& call, Text name, double argument, double result, bool mayBeZero) {
    if (std::isinf(result) || (result == 0 && !mayBeZero))
        return call.fail("{} of {} is outside the range of a float.", name, spelled(argument));
    return result;
}

/// Ints are computed as floats, as in PostgreSQL.
template <class Number>
Overload curveOnFloats(const Curve& curve) {
    return rowBody([curve](Call& call, Number number) -> double {
        const auto x = static_cast<double>(number);
        if (!std::isnan(x) && (x > 0) - (x < 0) < curve.leastSign)
            return undefined(call, curve.name, x);
        const double result = curve.onFloat(x);
        return std::isfinite(x) ? inRange(call, curve.name, x, result, curve.leastSign >= 0) : result;
    });
}

Overload curveOnDecimals(const Curve& curve) {
    return rowBody([curve](Call& call, const Decimal& number) -> Decimal {
        if ((number.units > 0) - (number.units < 0) < curve.leastSign)
            return undefined(call, curve.name, number);
        return fitted(call, curve.name, number, curve.onDecimal(number));
    });
}

void addCurve(const FunctionRegistry::Family& family, const FunctionDescription& description,
              const Curve& curve) {
    family.add(description,
               {curveOnFloats<int64_t>(curve), curveOnFloats<double>(curve), curveOnDecimals(curve)});
}

template <class T>
Call::NoValue undefinedPower(Call& call, const T& base, const T& exponent) {
    return call.fail("{} to the power of {} is not a real number.", spelled(base), spelled(exponent));
}

template <class Number>
Overload powerOfFloats() {
    return rowBody([](Call& call, Number baseNumber, Number exponentNumber) -> double {
        const auto base = static_cast<double>(baseNumber);
        const auto exponent = static_cast<double>(exponentNumber);
        if ((base == 0 && exponent < 0) || (base < 0 && std::floor(exponent) < exponent))
            return undefinedPower(call, base, exponent);
        const double result = std::pow(base, exponent);
        return std::isfinite(base) && std::isfinite(exponent)
                   ? inRange(call, "POWER", base, result, base == 0)
                   : result;
    });
}

}

void addPowerFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Numbers");
    const std::initializer_list<Overload> powers = {
        powerOfFloats<int64_t>(), powerOfFloats<double>(),
        rowBody([](Call& call, const Decimal& base, const Decimal& exponent) -> Decimal {
            if ((base.units == 0 && exponent.units < 0) ||
                (base.units < 0 && withoutTrailingZeros(exponent).scale > 0))
                return undefinedPower(call, base, exponent);
            return fitted(call, "POWER", base, decimals::power(base, exponent));
        })};
    family.add({"POWER(base, exponent)", "The base raised to the exponent. Also base ^ exponent.",
                "POWER(2, 10)", "1024"},
               powers);
    family.addAlias({"POW(base, exponent)", "The same as POWER.", "POW(1.5, 2)", "2.2500000000000000"},
                    "POWER");
    functions.addOperator("^", powers);

    addCurve(family, {"SQRT(number)", "The square root.", "SQRT(144)", "12"},
             {"SQRT", [](double x) { return std::sqrt(x); }, decimals::squareRoot, 0});
    addCurve(family, {"EXP(number)", "e raised to the number.", "EXP(1.0)", "2.7182818284590452"},
             {"EXP", [](double x) { return std::exp(x); }, decimals::exponential, -1});
    addCurve(family, {"LN(number)", "The natural logarithm.", "LN(2.0)", "0.6931471805599453"},
             {"LN", [](double x) { return std::log(x); }, decimals::naturalLogarithm, 1});
    const Curve log10{"LOG", [](double x) { return std::log10(x); },
                      [](const Decimal& x) {
                          return decimals::logarithm({10, 0}, x);
                      },
                      1};
    addCurve(family, {"LOG10(number)", "The logarithm to base 10.", "LOG10(1000)", "3"}, log10);
    family.add({"LOG([base,] number)", "The logarithm to this base, or to base 10.", "LOG(100)", "2"},
               {curveOnFloats<int64_t>(log10), curveOnFloats<double>(log10), curveOnDecimals(log10),
                rowBody([](Call& call, const Decimal& base, const Decimal& number) -> Decimal {
                    if (base.units <= 0 || number.units <= 0 || decimals::compare(base, {1, 0}) == 0)
                        return undefined(call, "LOG", number.units <= 0 ? number : base);
                    return fitted(call, "LOG", number, decimals::logarithm(base, number));
                })});
}

}
