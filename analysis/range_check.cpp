#include "analysis/range_check.h"

#include "nodes/enrich/lookup/match_table.h"

#include <stdexcept>

namespace rowflow {
namespace {

/// Only describes the rows that are handed to a MatchTable.
class TaggedKeysTable : public Table {
public:
    explicit TaggedKeysTable(Schema keys) : schema_(std::move(keys)) {
        schema_.push_back({"tag", {Type::Int}});
    }

    const Schema& schema() const override { return schema_; }
    std::string title() const override { return "the table"; }
    bool canScan() const override { return false; }
    std::unique_ptr<Scan> scan(const std::vector<size_t>&, const RunContext&) const override {
        throw std::logic_error("scan() on a table whose canScan() is false");
    }

private:
    Schema schema_;
};

}

std::vector<RangeVerdict> checkRanges(const KeyMatcher& matcher, const StoredKeys& probes, Rows probeRows,
                                      const StoredKeys& targets, Rows targetRows,
                                      const std::function<int64_t(uint32_t)>& tagOf,
                                      const ExpressionContext& context, const RunContext& run) {
    const auto table = std::make_shared<TaggedKeysTable>(targets.schema());
    // With no settings, matches that agree in the one field count as one, and others are a conflict.
    const LookupTable lookup{
        .table = table,
        .matcher = matcher,
        .equalMatcher = matcher.withEqualPartsOnly(),
        .chooser = MatchChooser(context, Json(), table->schema(), {targets.schema().size()}, true, true),
        .columnsRead = allColumns(*table)};
    const auto matches = std::make_shared<MatchTable>(lookup, run);
    targets.forEachStretch(targetRows, run, [&](size_t first, Batch rows) -> Completion {
        auto tags = makeColumn({Type::Int}, rows.rows);
        for (size_t row = 0; row < rows.rows; ++row)
            tags->values<int64_t>()[row] = tagOf(targetRows[first + row]);
        rows.columns.push_back(std::move(tags));
        return [&matches, chunk = matches->pack(rows)] { matches->append(chunk); };
    });
    matches->build(run.tuning.threads);

    std::vector<RangeVerdict> verdicts(probeRows.size());
    probes.forEachStretch(probeRows, run, [&](size_t first, const Batch& rows) {
        RowErrors errors;
        const Answers answers = matches->answer(matcher.probeKeys(rows, errors));
        throwIfUnanswered(*answers);
        std::vector<const char*> cursors(rows.rows);
        for (size_t row = 0; row < rows.rows; ++row) {
            const std::string_view answer = answers->texts()[row];
            cursors[row] = answer.empty() || isError(answer) ? nullptr : answer.data() + 1;
        }
        const ColumnPtr tags = packed::read({Type::Int}, cursors);
        for (size_t row = 0; row < rows.rows; ++row)
            verdicts[first + row] = {!answers->texts()[row].empty(),
                                     tags->isNull(row) ? std::nullopt
                                                       : std::optional(tags->values<int64_t>()[row])};
        return Completion();
    });
    return verdicts;
}

}
