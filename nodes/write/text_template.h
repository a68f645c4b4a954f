#pragma once

#include "expressions/expression.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// A setting with `{{expression}}` in it. It is taken as written, so no value of a reference can become code.
class TextTemplate {
public:
    /// The expressions are over the node's input. Throws SettingError.
    TextTemplate(const BindContext& node, const std::string& key);

    static bool hasMarks(const BindContext& node, const std::string& key);

    /// What stands before each expression, and after the last, with its references expanded. If the setting
    /// is a file, the first starts from the flow's folder.
    const std::vector<std::string>& literals() const { return literals_; }

    /// A column of text for each expression. A row for which one is NULL or empty is an error.
    std::vector<ColumnPtr> evaluate(const Batch& rows, RowErrors& errors) const;

private:
    std::string key_;
    std::vector<std::string> literals_;
    std::vector<std::string> texts_;
    std::vector<ExpressionPtr> expressions_;
};

}
