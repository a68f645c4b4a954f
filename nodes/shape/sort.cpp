#include "algorithms/sorting/row_order.h"
#include "algorithms/sorting/row_sorter.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "runtime/scheduler/early_stop.h"

#include <algorithm>

namespace rowflow {
namespace {

/// How many of the node's rows can matter: fewer than all where only Limits read them.
uint64_t rowsWantedOf(const Plan& plan, const PlannedNode& node, const RunContext& run) {
    constexpr uint64_t leastShown = 1000;
    return run.dryRun || !run.tuning.rewrites ? UINT64_MAX : std::max(leastShown, rowsTakenFrom(plan, node));
}

class SortOperator : public Operator {
public:
    SortOperator(RowOrder order, const Schema& columns, uint64_t rowsWanted, const RunContext& run)
        : order_(std::move(order)), rowsWanted_(rowsWanted), width_(columns.size()),
          kept_(markedIn(run.needed.outputs.front())), sorter_(std::make_unique<RowSorter>(run)) {
        for (const size_t column : kept_)
            types_.push_back(columns[column].type);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        ColumnPtr keys = order_.keys(batch, errors, mixtures_);
        output.fail(batch, errors);
        Batch rows = withColumns(batch, kept_);
        if (const std::optional<std::string> last = lastKey(); last || !errors.empty()) {
            RowList chosen = otherRows(errors.rows(), batch.rows);
            std::erase_if(chosen, [&](uint32_t row) { return last && keys->texts()[row] >= *last; });
            rows = take(rows, chosen);
            keys = take(*keys, chosen);
        }
        RowSorter::Block block = sorter_->pack(keys, std::move(rows.columns));
        const size_t bytes = block.bytes;
        output.inOrder(bytes, [this, block = std::move(block)]() mutable {
            sorter_->append(std::move(block));
            if (sorter_->rows() / 4 <= rowsWanted_ || sorter_->hasSpilled())
                return;
            std::string last = sorter_->keepFirst(rowsWanted_);
            const std::lock_guard lock(mutex_);
            lastKey_ = std::move(last);
        });
    }

    void inputEnded(size_t) override {
        order_.check(mixtures_);
        sorter_->sort();
        rows_ = sorter_->rows();
        spilled_ = sorter_->hasSpilled();
    }

    Task next() override {
        RowSorter::Task read = sorter_->next(rowsGiven_);
        if (!read)
            return {};
        return [this, first = rowsGiven_, read = std::move(read)](Output& output) {
            Batch rows = spreadColumns(read().unpack(types_), kept_, width_);
            rows.numbers.first = first;
            output.send(0, rows);
        };
    }

    std::optional<double> progress() const override {
        return static_cast<double>(rowsGiven_) / static_cast<double>(rows_);
    }
    std::optional<uint64_t> expectedRows() const override { return rows_; }
    void finish() override { sorter_.reset(); }
    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    std::optional<std::string> lastKey() const {
        const std::lock_guard lock(mutex_);
        return lastKey_;
    }

    RowOrder order_;
    RowOrder::Mixtures mixtures_ = order_.startMixtures();
    uint64_t rowsWanted_;
    mutable std::mutex mutex_;
    /// A later row whose key is no less than this is not among those wanted.
    std::optional<std::string> lastKey_;
    size_t width_;
    std::vector<size_t> kept_;
    std::vector<ColumnType> types_;
    std::unique_ptr<RowSorter> sorter_;
    uint64_t rows_ = 0;
    uint64_t rowsGiven_ = 0;
    bool spilled_ = false;
};

BoundNode bindSort(BindContext& node) {
    node.needsEnd("the first row in order is known only at the end. "
                  "Remove it, or read the source without a stream.");
    const Schema& columns = node.input();
    const RowOrder order(expressionContextOf(node), node["orderBy"].text(), columns);
    if (order.empty())
        throw SettingError("orderBy", "name at least one column.");
    node.setOutput("out", columns);
    for (std::string& line : order.explanation())
        node.explain(std::move(line));
    Properties properties{.orderedBy = node["orderBy"].text(),
                          .needsAllInput = true,
                          .lineage = sameColumns(columns.size()),
                          .traits = traitsOf(OnlySorts{})};
    if (order.checksMixtures())
        properties.traits.add(NeedsOneTask{});
    return {.start =
                [order, columns](RunContext& run) {
                    return std::make_unique<SortOperator>(
                        order, columns, rowsWantedOf(*run.plan, run.plan->nodes[run.startingNode], run), run);
                },
            .needs = passesThrough(order.columnsUsed()),
            .properties = properties};
}

}

NodeType sortNode() {
    return {.type = "sort",
            .title = "Sort",
            .category = "Shape",
            .summary = "Orders the rows. Ties keep their order, and NULLs come last.",
            .inputs = {{"in", "The rows."}},
            .outputs = {{"out", "The rows in order."}},
            .settings = {{.key = "orderBy",
                          .kind = SettingKind::Expression,
                          .label = "Order by",
                          .help = "Columns or expressions, such as `country, qty * price DESC`. Each may end "
                                  "in `NULLS FIRST`.",
                          .required = true,
                          .ownGrammar = true,
                          .picker = Setting::Picker::Order}},
            .bind = bindSort,
            .keywords = {"order by", "arrange", "ascending", "descending"}};
}

}
