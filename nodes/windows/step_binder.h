#pragma once

#include "algorithms/windows/window_binder.h"
#include "nodes/windows/step_plan.h"

namespace rowflow {

/// The tree of an expression setting, which may be a column's name without quotes.
Syntax parseSetting(const std::string& text, const Schema& columns);
/// False too where the setting is no expression.
bool hasWindows(const std::string& text, const FunctionRegistry& functions);

/// Makes the StepPlan of a node. Its methods throw ExpressionError.
class StepBinder {
public:
    explicit StepBinder(BindContext& node);

    /// Puts a column in place of each window call.
    void addWindows(Syntax& syntax, std::string_view text, const std::string& errorContext);
    ExpressionPtr compile(const Syntax& syntax, std::string_view text,
                          std::optional<Type> wanted = std::nullopt) const;
    /// Gives its column, which has no name yet.
    size_t addField(const ExpressionPtr& expression, std::string errorContext);
    /// From now on the name means this column.
    void name(size_t column, const std::string& name);

    /// The columns that have names, each where its name first was.
    const std::vector<size_t>& named() const { return named_; }
    Schema namedColumns() const;
    std::shared_ptr<const StepPlan> plan() const;

    /// All but `start` for a node whose outputs have the `named` columns. Refuses a stream that a window
    /// would have to wait for, and explains the windows.
    BoundNode boundNode(const StepPlan& plan) const;

private:
    struct OpenWindow {
        WindowBinder binder;
        size_t level;
        std::vector<size_t> columns;
        /// For `explain`.
        std::string firstCall;
    };

    size_t addColumn(std::string name, const ColumnType& type, size_t level);
    size_t levelOf(const std::vector<size_t>& columns) const;
    void checkNames(const Syntax& syntax, std::string_view text, const Schema& named) const;
    void replaceCalls(Syntax& syntax, std::string_view text, const std::string& errorContext);
    size_t addCall(const Syntax& call, std::string_view text, const std::string& errorContext);
    std::vector<std::string> sharedPartitionKeys() const;

    BindContext& node_;
    const ExpressionContext context_;
    Schema columns_;
    std::vector<size_t> levels_;
    std::vector<size_t> named_;
    std::vector<StepPlan::Field> fields_;
    std::vector<OpenWindow> windows_;
    /// Both by signature.
    std::map<std::pair<size_t, std::string>, size_t> windowsByLevel_;
    std::map<std::string, size_t> columnsOfCalls_;
};

}
