#include "nodes/enrich/lookup/match_table.h"

#include "nodes/enrich/lookup/range_index.h"

#include <algorithm>

namespace rowflow {

MatchTable::MatchTable(const LookupTable& lookup) : lookup_(lookup), rows_(lookup.equalMatcher) {}

MatchTable::~MatchTable() = default;

RowTable::Chunk MatchTable::pack(const Batch& candidates) {
    Batch rows = inTableLayout(*lookup_.table, candidates, lookup_.columnsRead);
    // The table has no `error` port, and skipping a row of it could turn a match into a miss.
    RowErrors errors;
    const auto failOnErrors = [&] {
        if (!errors.empty())
            throw RunError("a key in {}: {}", lookup_.table->title(), errors.inRowOrder().front().message);
    };
    const auto keepRows = [&](const Column& column, bool wantsNull) {
        failOnErrors();
        RowList kept = allRows(rows.rows);
        std::erase_if(kept, [&](uint32_t row) { return column.isNull(row) != wantsNull; });
        rows = take(rows, kept);
        return kept;
    };
    for (const LookupTable::NullTest& test : lookup_.nullTests)
        keepRows(*test.column->evaluate(rows, errors), test.wantsNull);

    std::vector<ColumnPtr> cells;
    if (lookup_.hasRanges()) {
        NumberSpellings unchecked;
        const ColumnPtr keys = lookup_.matcher.targetKeys(rows, errors, unchecked).bytes;
        cells.push_back(take(*keys, keepRows(*keys, false)));
    }
    // Packed, this empty text is the AnswerKind::One that makes the row an answer.
    cells.push_back(makeAnswers(rows.rows));
    std::ranges::copy(withColumns(rows, lookup_.chooser.storedColumns()).columns, std::back_inserter(cells));
    RowTable::Chunk chunk = rows_.pack(rows, std::move(cells), errors);
    failOnErrors();
    return chunk;
}

void MatchTable::build(const RunContext& run, unsigned threads) {
    rows_.build(run, threads);
    if (lookup_.hasRanges())
        ranges_ = std::make_unique<RangeIndex>(rows_, lookup_.matcher, lookup_.chooser);
    else
        rows_.settleRepeats(run, [this](StoredRow last) {
            std::string answer = lookup_.chooser.choose(last);
            hasErrors_ = hasErrors_ || isError(answer);
            return answer;
        });
}

Answers MatchTable::answer(const Keys& keys) const {
    const std::vector<StoredRow> found =
        ranges_ ? rows_.find(lookup_.matcher.equalPartsOf(keys)) : rows_.find(keys);
    Answers answers = makeColumn({Type::Bytes}, found.size());
    answers->hold(shared_from_this());
    std::string_view* cells = answers->texts();
    for (size_t row = 0; row < found.size(); ++row) {
        if (!found[row])
            cells[row] = {};
        else
            cells[row] = ranges_ ? ranges_->answer(found[row], keys.bytes->texts()[row], *answers)
                                 : found[row].cells();
    }
    return answers;
}

Batch inTableLayout(const Table& table, const Batch& rows, const std::vector<size_t>& columns) {
    return spreadColumns({rows.columns, rows.rows}, columns, table.schema().size());
}

}
