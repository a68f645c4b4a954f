#include "expressions/expression.h"

#include "expressions/checker/checker.h"
#include "expressions/functions/families.h"
#include "expressions/functions/key_arrays.h"
#include "expressions/syntax/lexer.h"
#include "expressions/terms/scope.h"

namespace rowflow {
namespace {

class CheckedExpression : public Expression {
public:
    CheckedExpression(TermPtr root, const Checker& checker)
        : root_(std::move(root)), usesContext_(checker.usesContext()) {
        for (const auto& [position, term] : checker.columns()) {
            columnsUsed_.push_back(position);
            if (term == root_)
                plainColumn_ = position;
        }
    }

    const ColumnType& type() const override { return root_->type(); }
    std::optional<size_t> plainColumn() const override { return plainColumn_; }
    std::vector<size_t> columnsUsed() const override { return columnsUsed_; }
    bool usesContext() const override { return usesContext_; }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        Scope scope(batch);
        RowErrors own;
        const ColumnPtr column = root_->evaluate(scope, own);
        errors.addWithContext(own, {});
        return withNullsFor(column, own);
    }

private:
    TermPtr root_;
    bool usesContext_;
    std::optional<size_t> plainColumn_;
    std::vector<size_t> columnsUsed_;
};

/// The checker folds the time into constants, so the expression is compiled again once that has moved.
class ClockedExpression : public Expression {
public:
    using Compile = std::function<ExpressionPtr(Instant now)>;

    ClockedExpression(Compile compile, const std::atomic<Instant>& now)
        : compile_(std::move(compile)), now_(now), compiledAt_(now), first_(compile_(compiledAt_)),
          latest_(first_) {}

    const ColumnType& type() const override { return first_->type(); }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return first_->columnsUsed(); }
    bool usesContext() const override { return true; }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        return current()->evaluate(batch, errors);
    }

private:
    ExpressionPtr current() const {
        const std::lock_guard lock(mutex_);
        if (const Instant now = now_; now.micros != compiledAt_.micros) {
            latest_ = compile_(now);
            compiledAt_ = now;
        }
        return latest_;
    }

    Compile compile_;
    const std::atomic<Instant>& now_;
    mutable std::mutex mutex_;
    mutable Instant compiledAt_;
    ExpressionPtr first_;
    mutable ExpressionPtr latest_;
};

}

bool readsClock(const Syntax& syntax) {
    return (syntax.kind == Syntax::Kind::Call &&
            (syntax.text == "NOW" || syntax.text == "CURRENT_TIMESTAMP" || syntax.text == "CURRENT_DATE")) ||
           std::ranges::any_of(syntax.children, readsClock);
}

ExpressionPtr compileExpression(std::string_view text, const Schema& schema, const ExpressionContext& context,
                                std::optional<Type> wanted) {
    return compileExpression(parseExpression(text), text, schema, context, wanted);
}

ExpressionPtr compileExpression(const Syntax& syntax, std::string_view text, const Schema& schema,
                                const ExpressionContext& context, std::optional<Type> wanted) {
    if (context.movingNow && readsClock(syntax)) {
        const auto compile = [=, text = std::string(text)](Instant now) {
            return compileExpression(syntax, text, schema,
                                     {context.functions, context.parameters, now, context.lookups}, wanted);
        };
        return std::make_shared<ClockedExpression>(compile, *context.movingNow);
    }
    Checker checker(text, schema, context);
    TermPtr root = checker.check(syntax, wanted);
    return std::make_shared<CheckedExpression>(std::move(root), checker);
}

std::string quoteName(std::string_view name) {
    const Token first = tokenize(name).front();
    if (first.kind == Token::Kind::Word && first.text == name && !isKeyword(name))
        return std::string(name);
    std::string quoted = "\"";
    for (const char c : name)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

void registerBuiltinFunctions(FunctionRegistry& functions) {
    addTextFunctions(functions);
    addUnicodeFunctions(functions);
    addKeyCleaningFunctions(functions);
    addSimilarityFunctions(functions);
    addPatternFunctions(functions);
    addSplittingFunctions(functions);
    addArithmetic(functions);
    addNumberFunctions(functions);
    addPowerFunctions(functions);
    addTimeFunctions(functions);
    addJsonFunctions(functions);
    addKeyArrayOperator(functions);
    addChoiceFunctions(functions);
    addHashFunctions(functions);
    addEncodingFunctions(functions);
    addAggregateFunctions(functions);
}

}
