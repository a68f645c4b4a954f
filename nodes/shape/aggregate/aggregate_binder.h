#pragma once

#include "expressions/expression_setting.h"
#include "expressions/syntax/syntax.h"
#include "nodes/shape/aggregate/aggregate_plan.h"
#include "runtime/columns/column_index.h"

#include <map>

namespace rowflow {

Setting groupBySetting();
Setting aggregateFieldsSetting();

/// Makes the AggregatePlan of a node. Groups come first, then all calls, and then the fields.
class AggregateBinder {
public:
    explicit AggregateBinder(BindContext& node);

    /// From those two settings. The first gives the expression of each group.
    std::vector<std::string> addGroupBy();
    void addFields();

    /// `place` is that of its setting. Without a `name`, it is named as it is written.
    void addGroup(const std::string& text, const std::string& place, const std::string& name = {});
    /// Puts a column of the finished group in place of each aggregate and each expression of a group.
    void addCalls(Syntax& syntax, std::string_view text, const std::string& errorContext);
    /// Over a finished group.
    ExpressionPtr compile(const Syntax& syntax, std::string_view text,
                          std::optional<Type> wanted = std::nullopt) const;

    const AggregatePlan& plan() const { return plan_; }
    /// The groups and the fields.
    const Schema& output() const { return output_; }

private:
    void addCall(const Syntax& call, std::string_view text, const std::string& errorContext);
    void checkNames(const Syntax& syntax, std::string_view text, size_t offset) const;

    BindContext& node_;
    const Schema& input_;
    const ExpressionContext context_;
    AggregatePlan plan_;
    Schema output_;
    /// The columns of a finished group, and the positions of those before the fields by their signatures.
    Schema ofGroups_;
    ColumnIndex indexOfGroups_{ofGroups_};
    std::map<std::string, size_t> groupValues_;
};

}
