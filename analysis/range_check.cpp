#include "analysis/range_check.h"

#include "analysis/tagged_keys.h"

namespace rowflow {

std::vector<RangeVerdict> checkRanges(const KeyMatcher& matcher, const StoredKeys& probes, Rows probeRows,
                                      const StoredKeys& targets, Rows targetRows,
                                      const std::function<int64_t(uint32_t)>& tagOf,
                                      const ExpressionContext& context, const RunContext& run) {
    // By default, matches that agree in the one field count as one, and others are a conflict.
    const TaggedKeys tagged(matcher, 0, "", targets, targetRows, tagOf, context, run);
    std::vector<RangeVerdict> verdicts(probeRows.size());
    probes.forEachStretch(probeRows, run, [&](size_t first, const Batch& rows) {
        RowErrors errors;
        const Answers answers = tagged.table()->answer(matcher.probeKeys(rows, errors));
        throwIfUnanswered(*answers);
        const ColumnPtr tags = TaggedKeys::tagsIn(*answers);
        for (size_t row = 0; row < rows.rows; ++row)
            verdicts[first + row] = {!answers->texts()[row].empty(),
                                     tags->isNull(row) ? std::nullopt
                                                       : std::optional(tags->values<int64_t>()[row])};
        return Completion();
    });
    return verdicts;
}

}
