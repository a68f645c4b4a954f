#include "runtime/functions/function.h"

namespace rowflow {

Call::NoValue Call::failWith(fmt::string_view format, fmt::format_args args) {
    errors_.add(row, errors_.wantsMessages() ? fmt::vformat(format, args) : "");
    return null();
}

Overload::Overload(std::span<const Parameter> parameters, bool variadic, Type result,
                   void (*run)(const void*, Call&), std::shared_ptr<const void> body)
    : parameters(parameters.begin(), parameters.end()), variadic(variadic), result(result), run(run),
      body(std::move(body)) {}

// Out of line, since they would otherwise be compiled into every registration.
Overload::Overload(const Overload&) = default;
Overload::~Overload() = default;

Overload Overload::withDefaults(std::initializer_list<std::string_view> values) const {
    Overload copy = *this;
    copy.defaults = std::vector<std::string>(values.begin(), values.end());
    return copy;
}

}
