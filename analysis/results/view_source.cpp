#include "analysis/results/view_source.h"

#include "runtime/plan/bind_context.h"
#include "runtime/text/ascii.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/number_text.h"

namespace rowflow {
namespace {

/// Write CSV guards only against text that calls something, and so lets =1+1 pass.
bool wouldBeCalculated(std::string_view cell) {
    const std::string_view text = trimAscii(cell);
    Decimal number{};
    return text.size() > 1 && std::string_view("=+-@").find(text.front()) != std::string_view::npos &&
           !parseDecimal(text, anyAmount('.'), number) && !parseDecimal(text, anyAmount(','), number);
}

ColumnPtr withoutFormulas(const ColumnPtr& cells) {
    if (cells->type().storage() != Type::Text || isClock(cells->type().type))
        return cells;
    const std::shared_ptr<Column> inert = relabel(*cells, cells->type());
    for (size_t row = 0; row < cells->size(); ++row) {
        if (!cells->isNull(row) && wouldBeCalculated(cells->texts()[row]))
            inert->setText(row, fmt::format("'{}", cells->texts()[row]));
    }
    return inert;
}

class ViewSource : public Operator {
public:
    ViewSource(RowView view, ViewRows form, const RunContext& run)
        : view_(std::move(view)), form_(form), parts_(view_.parts()),
          columns_(markedIn(run.needed.outputs.front())) {
        isNumbered_ = std::erase(columns_, view_.schema().size()) > 0;
    }

    Task next() override {
        if (given_ == parts_)
            return {};
        return [this, index = given_++](Output& output) {
            Batch rows = view_.part(index, columns_);
            if (form_ == ViewRows::WithoutFormulas) {
                for (const size_t column : columns_)
                    rows.columns[column] = withoutFormulas(rows.columns[column]);
            }
            if (isNumbered_) {
                const auto numbers = makeColumn({Type::Int}, rows.rows);
                for (size_t row = 0; row < rows.rows; ++row)
                    numbers->values<int64_t>()[row] = static_cast<int64_t>(rows.numbers[row]);
                rows.columns.push_back(numbers);
            }
            // The engine's must ascend.
            rows.numbers = {uint64_t{index} << 32};
            output.send(0, rows);
        };
    }

    std::optional<uint64_t> expectedRows() const override { return view_.rows(); }

private:
    RowView view_;
    ViewRows form_;
    size_t parts_;
    std::vector<size_t> columns_;
    bool isNumbered_ = false;
    size_t given_ = 0;
};

}

NodeType viewSourceType(std::string type, const RowView& view, ViewRows form) {
    Schema columns = view.schema();
    for (Field& column : columns) {
        if (form == ViewRows::WithoutFormulas && wouldBeCalculated(column.name))
            column.name.insert(0, 1, '\'');
    }
    if (form == ViewRows::Numbered)
        columns.push_back({numberColumn, {Type::Int}});
    return NodeType{.type = std::move(type),
                    .role = Role::Source,
                    .outputs = {{"out"}},
                    .bind = [view, form, columns](BindContext& node) {
                        node.setOutput("out", columns);
                        return BoundNode{[view, form](RunContext& run) {
                            return std::make_unique<ViewSource>(view, form, run);
                        }};
                    }};
}

}
