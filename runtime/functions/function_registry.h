#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

struct AggregateFunction;
struct Function;
struct Overload;
enum class WindowFunction : uint8_t;

/// What `flowrun functions`, the reference page and the editor's completion show of a function.
struct FunctionHelp {
    std::string name;
    std::string family;
    std::string signature;
    std::string summary;
    std::string example;
    std::string exampleResult;
};

/// A function's help as it is written beside its body. The name is the signature's first word.
struct FunctionDescription {
    std::string_view signature;
    std::string_view summary;
    std::string_view example;
    std::string_view exampleResult;
};

/// Filled by one thread before any flow is bound; any thread may read it after that.
class FunctionRegistry {
public:
    /// Adds functions under one heading of the help. Each method throws Error if the name is taken.
    class Family {
    public:
        /// Overloads come from `rowBody`, in row_body.h. Of two that fit equally well, the first is used.
        /// A form that the parser knows itself has none.
        void add(const FunctionDescription& description, std::initializer_list<Overload> overloads) const;

        /// One that sums up the rows of a group. See aggregate.h.
        void addAggregate(const FunctionDescription& description, AggregateFunction aggregate) const;

        void addWindow(const FunctionDescription& description, WindowFunction window) const;

        /// Another name for a function that was already added.
        void addAlias(const FunctionDescription& description, std::string_view original) const;

    private:
        friend FunctionRegistry;
        Family(FunctionRegistry& registry, std::string_view name) : registry_(registry), name_(name) {}

        FunctionRegistry& registry_;
        std::string name_;
    };

    Family family(std::string_view name) { return {*this, name}; }

    /// What the parser's operator `symbol` does. Operators are left out of the help.
    void addOperator(std::string_view symbol, std::initializer_list<Overload> overloads);

    /// Ignores letter case. Null if there is none.
    const Function* find(std::string_view name) const;

    /// In order of family and registration, with the forms that the parser knows itself, such as CAST.
    std::vector<FunctionHelp> help() const;

private:
    void insert(Function function);

    std::vector<std::shared_ptr<const Function>> functions_;
};

}
