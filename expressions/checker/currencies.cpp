#include "expressions/checker/currencies.h"

#include "expressions/checker/comparisons.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/values/amount_text.h"

namespace rowflow {
namespace {

bool isSum(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Operator && (syntax.text == "+" || syntax.text == "-");
}

void addCurrencies(std::string& currencies, const Syntax& syntax, const Schema& columns) {
    if (isSum(syntax)) {
        for (const Syntax& operand : syntax.children)
            addCurrencies(currencies, operand, columns);
    } else if (const auto column =
                   syntax.kind == Syntax::Kind::Column ? findColumn(columns, syntax.text) : std::nullopt) {
        // A column that mixes currencies has errors of its own.
        if (const std::string& units = columns[*column].type.spelling.units;
            units != "%" && !areSeveralUnits(units))
            addUnits(currencies, units);
    }
}

}

void refuseTwoCurrencies(const Syntax& operation, const Schema& columns) {
    if (!isSum(operation) && !isComparison(operation.text) && operation.text != "BETWEEN")
        return;
    std::string currencies;
    for (const Syntax& operand : operation.children)
        addCurrencies(currencies, operand, columns);
    if (areSeveralUnits(currencies))
        throw Error("Amounts in {} cannot be added or compared. Multiply one by its rate, or take the bare "
                    "number with TO_NUMBER.",
                    describeUnits(currencies));
}

}
