#include "analysis/tagged_keys.h"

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

LookupTable lookupOf(const KeyMatcher& matcher, size_t similarParts, const std::string& onMultiple,
                     const Schema& keys, const ExpressionContext& context) {
    const auto table = std::make_shared<TaggedKeysTable>(keys);
    return {.table = table,
            .matcher = matcher,
            .equalMatcher = matcher.withEqualPartsOnly(),
            .chooser = MatchChooser(context, Json::object({{"onMultiple", onMultiple}}), table->schema(),
                                    {keys.size()}, true, matcher.equalParts() < matcher.parts().size()),
            .similarParts = similarParts,
            .columnsRead = allColumns(*table)};
}

}

TaggedKeys::TaggedKeys(const KeyMatcher& matcher, size_t similarParts, const std::string& onMultiple,
                       const StoredKeys& targets, Rows targetRows, const TagOf& tagOf,
                       const ExpressionContext& context, const RunContext& run)
    : lookup_(lookupOf(matcher, similarParts, onMultiple, targets.schema(), context)),
      table_(std::make_shared<MatchTable>(lookup_, run)) {
    targets.forEachStretch(targetRows, run, [&](size_t first, Batch rows) -> Completion {
        auto tags = makeColumn({Type::Int}, rows.rows);
        for (size_t row = 0; row < rows.rows; ++row)
            tags->values<int64_t>()[row] = tagOf(targetRows[first + row]);
        rows.columns.push_back(std::move(tags));
        return [this, chunk = table_->pack(rows)] { table_->append(chunk); };
    });
    table_->build(run.tuning.threads);
}

ColumnPtr TaggedKeys::tagsIn(const Column& answers) {
    std::vector<const char*> cursors(answers.size());
    std::ranges::transform(std::span(answers.texts(), answers.size()), cursors.begin(),
                           [](std::string_view answer) {
                               return answer.empty() || isError(answer) ? nullptr : answer.data() + 1;
                           });
    return packed::read({Type::Int}, cursors);
}

}
