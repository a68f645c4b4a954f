#include "expressions/checker/overload_choice.h"

#include "expressions/checker/conversions.h"
#include "runtime/columns/convert.h"
#include "runtime/diagnostics/errors.h"

namespace rowflow {
namespace {

bool takesCount(const Overload& overload, size_t count) {
    const size_t most = overload.parameters.size();
    return overload.variadic ? count + 1 >= most : count <= most && count + overload.defaults.size() >= most;
}

/// A constant shows what it is: '1 day' is no number, and 'YYYY' is no pattern for one.
bool accepts(const Parameter& parameter, const TermPtr& constant) {
    const ColumnPtr cell = argumentTerm(constant, parameter)->constant();
    try {
        return cell && (!parameter.prepare || cell->isNull(0) || parameter.prepare(cell->texts()[0]));
    } catch (const Error&) {
        return false;
    }
}

std::optional<int> costOf(const Overload& overload, const Terms& arguments) {
    constexpr int costOfFailing = 100;
    if (!takesCount(overload, arguments.size()))
        return std::nullopt;
    int total = 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = overload.parameterFor(i);
        const TermPtr& argument = arguments[i];
        const std::optional<int> cost = conversionCost(*argument, parameter.type, parameter.conversion);
        if (!cost)
            return std::nullopt;
        total += *cost;
        if (argument->constant() && !accepts(parameter, argument))
            total += costOfFailing;
    }
    return total;
}

[[noreturn]] void refuseArguments(const Function& function, const Terms& arguments) {
    const FunctionHelp& help = function.help;
    std::vector<std::string_view> types;
    for (const TermPtr& argument : arguments)
        types.push_back(isUntypedNull(*argument) ? "NULL" : typeName(argument->type().type));
    if (function.isOperator()) {
        throw Error("The operator {} does not work on {}.{}", help.name, fmt::join(types, " and "),
                    adviceOnTypes(arguments));
    }
    const size_t count = arguments.size();
    if (std::ranges::none_of(function.overloads, [&](const Overload& one) { return takesCount(one, count); }))
        throw Error("{} does not take {} argument{}. Write {}.", help.name, count, count == 1 ? "" : "s",
                    help.signature);
    throw Error("{} does not work on ({}). Write {}.", help.name, fmt::join(types, ", "), help.signature);
}

}

TermPtr callFunction(const Function& function, const Terms& arguments) {
    const Overload* best = nullptr;
    int leastCost = 0;
    for (const Overload& overload : function.overloads) {
        const std::optional<int> cost = costOf(overload, arguments);
        if (cost && (!best || *cost < leastCost)) {
            best = &overload;
            leastCost = *cost;
        }
    }
    if (!best)
        refuseArguments(function, arguments);
    Terms converted = arguments;
    const size_t firstOptional = best->parameters.size() - best->defaults.size();
    for (size_t i = arguments.size(); !best->variadic && i < best->parameters.size(); ++i)
        converted.push_back(constantTerm(textCell(best->defaults[i - firstOptional])));
    for (size_t i = 0; i < converted.size(); ++i)
        converted[i] = argumentTerm(converted[i], best->parameterFor(i));
    return callTerm(*best, converted);
}

}
