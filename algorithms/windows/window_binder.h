#pragma once

#include "algorithms/windows/window.h"
#include "expressions/syntax/syntax.h"

#include <map>

namespace rowflow {

/// Whether it is a call of a window function, or of an aggregate with OVER.
bool isWindowCall(const Syntax& syntax, const FunctionRegistry& functions);
bool hasWindowCall(const Syntax& syntax, const FunctionRegistry& functions);

/// The same for the calls that can share a Window.
std::string windowSignatureOf(const Syntax& call, const Schema& columns);

/// Turns LAG or LEAD with a default into an expression over calls without one. False for anything else.
bool spellOutDefault(Syntax& call);

/// A call in its expression.
struct WindowSource {
    const Syntax& call;
    std::string_view text;
    const Schema& columns;
    const ExpressionContext& context;
    const std::string& errorContext;
};

/// Collects the calls of one window. Its methods throw ExpressionError.
class WindowBinder {
public:
    /// With the PARTITION BY and ORDER BY of this call, which is yet to be added.
    explicit WindowBinder(const WindowSource& source);

    const Window::Call& add(const WindowSource& source);
    const Window& window() const { return window_; }

private:
    RankCall bindRank(const WindowSource& source, WindowFunction function) const;
    PickCall bindPick(const WindowSource& source, WindowFunction function);
    FrameAggregateCall bindAggregate(const WindowSource& source);
    Frame bindFrame(const WindowSource& source);
    FrameBound bindBound(const WindowSource& source, const Syntax& frame, const Syntax& bound);
    FrameBound bindRange(const WindowSource& source, const Syntax& bound);
    /// Cells with the same signature are kept once.
    size_t addCell(const WindowSource& source, const ExpressionPtr& expression,
                   const Syntax* written = nullptr);

    Window window_;
    std::multimap<std::string, size_t> cellsBySignature_;
};

}
