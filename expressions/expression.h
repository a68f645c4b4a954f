#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/function_registry.h"

#include <atomic>
#include <map>

namespace rowflow {

class NamedLookups;
struct ContextReads;

/// What an expression can see besides its row.
struct ExpressionContext {
    const FunctionRegistry& functions;
    const std::map<std::string, std::string>& parameters;
    Instant now;
    /// Null where there are none.
    const NamedLookups* lookups = nullptr;
    /// On a stream: what takes the place of `now`, and changes between checkpoints.
    const std::atomic<Instant>* movingNow = nullptr;
    ContextReads* reads = nullptr;
};

/// Bad syntax, an unknown name or a wrong type. The message gives the position too.
class ExpressionError : public FlowError {
public:
    ExpressionError(const Message& problem, const Message::Excerpt& excerpt)
        : FlowError(problem.at(excerpt)), offset(excerpt.offset), size(excerpt.size) {}

    /// The faulty stretch of the expression, in bytes.
    size_t offset;
    size_t size;
};

/// A checked expression over the columns of one schema. Immutable, so any thread may evaluate it.
class Expression {
public:
    virtual ~Expression() = default;

    /// A plain column keeps its type, with its form and spelling.
    virtual const ColumnType& type() const = 0;

    /// One cell for each row. A row that fails is NULL, and is added to `errors`.
    /// Only the columns in `columnsUsed()` are touched; the others may be null pointers.
    virtual ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const = 0;

    /// The column's position, if the expression is nothing but its name.
    virtual std::optional<size_t> plainColumn() const = 0;

    /// Sorted positions in the schema.
    virtual std::vector<size_t> columnsUsed() const = 0;

    /// Whether the result depends on more than the row: on the clock, a parameter or a named lookup.
    virtual bool usesContext() const = 0;
};

using ExpressionPtr = std::shared_ptr<const Expression>;

/// Throws ExpressionError, or RunError for a named lookup that cannot be loaded.
/// With `wanted`, the result is a value of that type.
ExpressionPtr compileExpression(std::string_view text, const Schema& schema, const ExpressionContext& context,
                                std::optional<Type> wanted = std::nullopt);

struct Syntax;

/// As above, for a tree that was parsed from `text` and perhaps rewritten since.
ExpressionPtr compileExpression(const Syntax& syntax, std::string_view text, const Schema& schema,
                                const ExpressionContext& context, std::optional<Type> wanted = std::nullopt);

/// Whether it has NOW() or one of its kin.
bool readsClock(const Syntax& syntax);

/// The name as an expression must spell it: in double quotes where it is not a plain word.
std::string quoteName(std::string_view name);

void registerBuiltinFunctions(FunctionRegistry& functions);

}
