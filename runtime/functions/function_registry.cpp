#include "runtime/functions/function_registry.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/functions/aggregate.h"
#include "runtime/functions/function.h"
#include "runtime/functions/function_name_taken.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

FunctionHelp helpFrom(const FunctionDescription& description, const std::string& family) {
    const std::string_view signature = description.signature;
    return {std::string(signature.substr(0, signature.find_first_of("( "))),
            family,
            std::string(signature),
            std::string(description.summary),
            std::string(description.example),
            std::string(description.exampleResult)};
}

}

void FunctionRegistry::Family::add(const FunctionDescription& description,
                                   std::initializer_list<Overload> overloads) const {
    registry_.insert({helpFrom(description, name_), overloads});
}

void FunctionRegistry::Family::addAggregate(const FunctionDescription& description,
                                            AggregateFunction aggregate) const {
    registry_.insert(
        {helpFrom(description, name_), {}, std::make_shared<const AggregateFunction>(std::move(aggregate))});
}

void FunctionRegistry::Family::addWindow(const FunctionDescription& description,
                                         WindowFunction window) const {
    registry_.insert({helpFrom(description, name_), {}, nullptr, window});
}

void FunctionRegistry::Family::addAlias(const FunctionDescription& description,
                                        std::string_view original) const {
    const Function* function = registry_.find(original);
    if (!function)
        throw Error("There is no function {} to give another name to.", original);
    registry_.insert(
        {helpFrom(description, name_), function->overloads, function->aggregate, function->window});
}

void FunctionRegistry::addOperator(std::string_view symbol, std::initializer_list<Overload> overloads) {
    insert({{std::string(symbol)}, overloads});
}

void FunctionRegistry::insert(Function function) {
    if (find(function.help.name))
        throw FunctionNameTaken(function.help.name);
    functions_.push_back(std::make_shared<const Function>(std::move(function)));
}

const Function* FunctionRegistry::find(std::string_view name) const {
    for (const auto& function : functions_) {
        if (equalIgnoringAsciiCase(function->help.name, name))
            return function.get();
    }
    return nullptr;
}

std::vector<FunctionHelp> FunctionRegistry::help() const {
    std::vector<FunctionHelp> all;
    for (const auto& function : functions_) {
        if (function->isOperator())
            continue;
        const auto lastOfFamily = std::find_if(all.rbegin(), all.rend(), [&](const FunctionHelp& earlier) {
            return earlier.family == function->help.family;
        });
        all.insert(lastOfFamily == all.rend() ? all.end() : lastOfFamily.base(), function->help);
    }
    return all;
}

}
