#include "tests/expressions/sample_table.h"

#include "runtime/columns/convert.h"
#include "runtime/lookups/named_lookups.h"

namespace rowflow::test {
namespace {

class SampleLookups : public NamedLookups {
public:
    std::vector<std::string> names() const override { return {"country"}; }
    NamedLookup get(const std::string& name) const override {
        if (name != "country")
            throw FlowError("there is no named lookup {}.", name);
        return {lookupMapOf(Json::object({{"FR", "France"}}), false)};
    }
};

}

const ExpressionContext& sampleContext() {
    static const FunctionRegistry functions = [] {
        FunctionRegistry all;
        registerBuiltinFunctions(all);
        return all;
    }();
    static const std::map<std::string, std::string> parameters{{"region", "north"}};
    static const SampleLookups lookups;
    static const ExpressionContext context{functions, parameters, Instant{1'773'480'600 * microsPerSecond},
                                           &lookups};
    return context;
}

SampleTable& SampleTable::add(const std::string& name, const ColumnPtr& column) {
    schema.push_back({name, column->type()});
    batch.columns.push_back(column);
    batch.rows = column->size();
    return *this;
}

std::string SampleTable::results(std::string_view text) const {
    try {
        return fmt::format("{}", fmt::join(outcomes(*compile(text), batch), "|"));
    } catch (const ExpressionError&) {
        return "INVALID";
    }
}

std::string SampleTable::problem(std::string_view text) const {
    try {
        RowErrors errors;
        compile(text)->evaluate(batch, errors);
        return errors.empty() ? "" : errors.inRowOrder().front().message;
    } catch (const ExpressionError& error) {
        return error.what();
    }
}

std::vector<std::string> outcomes(const Expression& expression, const Batch& batch, bool withMessages) {
    RowErrors errors;
    const ColumnPtr column = expression.evaluate(batch, errors);
    if (column->type() != expression.type() || column->size() != batch.rows)
        throw std::logic_error("The result is not of the promised type and size.");
    const ColumnPtr text = column->type().type == Type::Json ? column : asText(column);
    std::vector<std::string> cells;
    for (size_t row = 0; row < batch.rows; ++row)
        cells.emplace_back(text->isNull(row) ? "NULL" : text->texts()[row]);
    for (const RowError& error : errors.inRowOrder()) {
        if (!column->isNull(error.row))
            throw std::logic_error("A row that failed is not NULL.");
        cells[error.row] = withMessages ? "ERROR " + error.message : "ERROR";
    }
    return cells;
}

}
