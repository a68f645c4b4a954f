#pragma once

#include "expressions/expression.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// The values that a plugin's node takes from each row of its input.
class NodeArguments {
public:
    /// Adds one for a Column or Expression setting, or one for each column or expression of a List. `typeAt`
    /// gives the type that the argument at a position is converted to, if any.
    void addSetting(const BindContext& node, const std::string& key,
                    const std::function<std::optional<Type>(size_t)>& typeAt);
    void addColumn(const BindContext& node, const std::string& name, std::optional<Type> type);

    const std::vector<ExpressionPtr>& expressions() const { return expressions_; }
    /// Named after what the flow says, so that messages can name them.
    Schema schema() const;
    std::vector<size_t> columnsUsed() const;
    Batch evaluate(const Batch& rows, RowErrors& errors) const;

private:
    std::vector<std::string> names_;
    std::vector<ExpressionPtr> expressions_;
};

/// An output that has the input's columns, with new ones behind them or in their place.
class ExtendedRows {
public:
    /// `used` are the input's columns that the node takes values from.
    ExtendedRows(BindContext& node, std::string_view port, const Schema& added,
                 const std::vector<size_t>& used);

    Batch apply(Batch rows, std::span<const ColumnPtr> added) const;
    Lineage lineage() const;

private:
    std::vector<size_t> positions_;
    size_t width_;
};

}
