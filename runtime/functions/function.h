#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/functions/function_registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace rowflow {

/// How an argument of another type reaches a parameter.
enum class Conversion : uint8_t {
    /// By `convert`, which neither rounds nor cuts.
    Exact,
    /// To an instant as by CAST, which takes a time without a zone as UTC.
    AsUtc,
    /// To an Interval that holds a time's own clock in `micros` and its offset, in minutes, in `days`.
    AsWritten,
    /// By `asJson`, so that text becomes a JSON string and is not parsed.
    Encode,
};

struct Parameter {
    Type type;
    Conversion conversion = Conversion::Exact;
    /// Otherwise a NULL makes the result NULL, and the body is not called.
    bool takesNull = false;
    /// Compiles the text of a pattern or the like. Throws Error.
    std::shared_ptr<const void> (*prepare)(std::string_view) = nullptr;
};

/// The cells of one argument. A row's cell is at `row & mask`, so a constant needs only one.
struct Argument {
    const void* values;
    const bool* nulls;
    size_t mask;
};

/// What a body can do besides returning a value. One thread uses it, for one batch.
class Call {
public:
    /// Stands for a value of any type in `return call.fail(…)`.
    struct NoValue {
        template <class T>
        requires std::is_trivially_copyable_v<T>
        operator T() const { return T{}; }
    };

    Call(std::span<const Argument> arguments, std::shared_ptr<const void> argumentMemory, Column& result,
         RowErrors& errors, std::shared_ptr<void>& memo)
        : arguments(arguments), argumentMemory(std::move(argumentMemory)), result(result), errors_(errors),
          memo_(memo) {}

    /// Makes this row's result NULL.
    NoValue null() {
        result.nulls()[row] = true;
        return {};
    }

    /// Makes this row an error. The message should name the value and say what to do.
    template <class... Args>
    NoValue fail(fmt::format_string<Args...> format, Args&&... args) {
        return failWith(format, fmt::make_format_args(args...));
    }

    /// A text result is a part of an argument, or else is written through these. See `Column`.
    char* startText(size_t size) { return result.startText(size); }
    std::string_view finishText(char* end) { return result.finishText(end); }
    std::string_view keepText(std::string_view text) { return result.keepText(text); }

    /// An empty string whose memory is reused from row to row, for text of a size not known ahead.
    std::string& scratch() {
        scratch_.clear();
        return scratch_;
    }

    /// What the body keeps from row to row and from batch to batch, on this thread. It may save work, but
    /// must not change a result.
    template <class T>
    T& memo() {
        if (!memo_)
            memo_ = std::make_shared<T>();
        return *static_cast<T*>(memo_.get());
    }

    const std::span<const Argument> arguments;
    /// A memo that points into a text argument holds this.
    const std::shared_ptr<const void> argumentMemory;
    Column& result;
    size_t row = 0;

private:
    [[gnu::cold]] NoValue failWith(fmt::string_view format, fmt::format_args args);

    RowErrors& errors_;
    std::shared_ptr<void>& memo_;
    std::string scratch_;
};

/// One set of parameter types that a function accepts, with the code for it.
struct Overload {
    Overload(std::span<const Parameter> parameters, bool variadic, Type result,
             void (*run)(const void*, Call&), std::shared_ptr<const void> body);
    Overload(const Overload&);
    ~Overload();

    /// The same overload with its last parameters optional. Each value is read as a text literal.
    Overload withDefaults(std::initializer_list<std::string_view> values) const;

    std::vector<Parameter> parameters;
    /// The last parameter takes any number of arguments, or none.
    bool variadic;
    Type result;
    /// Sets every cell of `call.result`, where the rows to skip are already marked NULL.
    void (*run)(const void* body, Call& call);
    std::shared_ptr<const void> body;
    std::vector<std::string> defaults;
    /// Its second argument is only looked for in the first, and never becomes a part of the result.
    bool seeksSecond = false;

    const Parameter& parameterFor(size_t argument) const {
        return parameters[std::min(argument, parameters.size() - 1)];
    }
};

struct Function {
    FunctionHelp help;
    std::vector<Overload> overloads;
    /// Null for a function of one row.
    std::shared_ptr<const AggregateFunction> aggregate;
    std::optional<WindowFunction> window;

    bool isOperator() const { return help.signature.empty(); }
};

}
