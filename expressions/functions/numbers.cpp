#include "expressions/functions/families.h"
#include "expressions/functions/spelled.h"
#include "runtime/functions/row_body.h"
#include "runtime/values/decimal_math.h"

#include <cmath>
#include <numbers>

namespace rowflow {
namespace {

using decimals::Rounding;

Overload roundDecimal(Rounding rounding) {
    return rowBody([rounding](Call& call, const Decimal& number, int64_t places) -> Decimal {
               Decimal rounded{};
               if (!decimals::round(number, places, rounding, rounded))
                   return call.fail("{} with {} decimals needs more than 38 digits. Ask for fewer.",
                                    spelled(number), places);
               return rounded;
           })
        .withDefaults({"0"});
}

Overload wholeDecimal(Rounding rounding) {
    return rowBody([rounding](const Decimal& number) {
        Decimal whole{};
        decimals::round(number, 0, rounding, whole);
        return whole;
    });
}

}

void addNumberFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Numbers");
    const Overload wholeInt = rowBody([](int64_t number) { return number; });
    family.add({"ABS(number)", "The number without its sign.", "ABS(-4.20)", "4.20"},
               {rowBody([](Call& call, int64_t number) -> int64_t {
                    if (number == INT64_MIN)
                        return call.fail("{} has no positive counterpart in 64 bits. Cast it to decimal.",
                                         number);
                    return std::abs(number);
                }),
                rowBody([](Decimal number) { return number.units < 0 ? decimals::negate(number) : number; }),
                rowBody([](double number) { return std::abs(number); })});
    family.add({"SIGN(number)", "-1, 0 or 1.", "SIGN(-0.5)", "-1"},
               {rowBody([](int64_t number) -> int64_t { return (number > 0) - (number < 0); }),
                rowBody([](Decimal number) {
                    return Decimal{(number.units > 0) - (number.units < 0), 0};
                }),
                rowBody([](double number) -> double { return (number > 0) - (number < 0); })});
    family.add({"ROUND(number [, places])",
                "The nearest decimal with this many places; halves go away from zero. Negative places round "
                "to tens and so on.",
                "ROUND(19.995, 2)", "20.00"},
               {roundDecimal(Rounding::HalfAwayFromZero)});
    family.add(
        {"TRUNC(number [, places])", "The number cut toward zero after this many places.", "TRUNC(19.999, 2)",
         "19.99"},
        {roundDecimal(Rounding::TowardZero), rowBody([](double number) { return std::trunc(number); })});
    family.add(
        {"FLOOR(number)", "The largest whole number that is not greater.", "FLOOR(-2.1)", "-3"},
        {wholeInt, wholeDecimal(Rounding::Down), rowBody([](double number) { return std::floor(number); })});
    family.add(
        {"CEIL(number)", "The smallest whole number that is not less.", "CEIL(2.1)", "3"},
        {wholeInt, wholeDecimal(Rounding::Up), rowBody([](double number) { return std::ceil(number); })});
    family.addAlias({"CEILING(number)", "The same as CEIL.", "CEILING(-2.9)", "-2"}, "CEIL");
    // The checker builds it, since it reads by its argument's spelling.
    family.add(
        {"TO_NUMBER(text [, mark])",
         "The number in an amount, whatever its currency, brackets, percent sign or groups of thousands. The "
         "decimal mark is '.' or ',', or else that of the column. A pattern such as '9G999D99' gives only "
         "the mark.",
         "TO_NUMBER('(1.200,50 €)')", "-1200.50"},
        {});
    family.add({"PI()", "The float nearest to π.", "PI()", "3.141592653589793"},
               {rowBody([] { return std::numbers::pi; })});
}

}
