#include "nodes/enrich/compare/compare_output.h"

#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"

#include <algorithm>

namespace rowflow {
namespace {

using enum ComparePlan::Input;
using enum ComparePlan::Port;

Batch withChange(Batch rows, ColumnPtr change) {
    rows.columns.insert(rows.columns.begin(), std::move(change));
    return rows;
}

}

CompareOutput::CompareOutput(const ComparePlan& plan, const RunContext& run)
    : plan_(plan), batchRows_(run.tuning.batchRows), counts_(plan.compared.size()) {
    ColumnSet kept(plan.types[Before].size());
    for (const ComparePlan::RowColumn& column : plan.rowColumns) {
        if (const std::optional<size_t> own = column.inInput[Before])
            kept[*own] = true;
    }
    for (const KeyPart& part : plan.matcher.parts()) {
        for (const size_t column : part.target->columnsUsed())
            kept[column] = true;
    }
    kept_ = markedIn(kept);
    std::erase_if(kept_, [&](size_t column) { return !run.needed.inputs[Before][column]; });
    for (const size_t column : kept_)
        keptTypes_.push_back(plan.types[Before][column]);
}

Batch CompareOutput::unpackBefore(std::span<const char*> cells,
                                  const std::shared_ptr<const void>& memory) const {
    return spreadColumns({unpackRows(keptTypes_, cells, memory), cells.size()}, kept_,
                         plan_.types[Before].size());
}

Batch CompareOutput::inRowColumns(size_t input, const Batch& rows) const {
    Batch result{{}, rows.rows, rows.numbers};
    for (const auto& [inInput, type] : plan_.rowColumns) {
        if (const std::optional<size_t> own = inInput[input])
            result.columns.push_back(rows.columns[*own] ? widen(rows.columns[*own], type) : nullptr);
        else
            result.columns.push_back(makeNullColumn(type, rows.rows));
    }
    return result;
}

void CompareOutput::refuseRepeats(size_t input, const Batch& rows, const RowList& repeats,
                                  RowErrors& errors) const {
    if (repeats.empty())
        return;
    std::vector<ColumnPtr> keys;
    for (const KeyPart& part : plan_.matcher.parts())
        keys.push_back((input == Before ? part.target : part.probe)->evaluate(rows, errors));
    for (const uint32_t row : repeats) {
        const bool mayBeCode = std::ranges::any_of(keys, [&](const ColumnPtr& key) {
            return mayHoldCodes(key->type()) &&
                   key->texts()[row].find_first_of(".eE") != std::string_view::npos;
        });
        errors.add(
            row,
            fmt::format(
                "{} is in an earlier row of \"{}\" too. Add a column to \"keys\", or remove the repeats with "
                "a Distinct.{}",
                describeKey(keys, row), input == Before ? "before" : "after",
                mayBeCode
                    ? " If 1.1 and 1.10 are two keys, make the column text with \"types\" on the readers."
                    : ""),
            ErrorCode::MultipleMatches);
    }
}

void CompareOutput::sendAfter(Paired paired, Output& output) {
    const Batch& after = paired.rows;
    RowErrors errors;
    if (paired.mayHaveBadKeys)
        plan_.matcher.probeKeys(after, errors);
    refuseRepeats(After, after, paired.repeats, errors);

    enum class State : uint8_t { Added, Unchanged, Changed };
    std::vector<State> states(after.rows, State::Added);
    RowList pairs;
    pairs.reserve(after.rows);
    for (uint32_t row = 0; row < after.rows; ++row) {
        if (paired.partners[row] && !errors.has(row)) {
            states[row] = State::Unchanged;
            pairs.push_back(row);
        }
    }
    const Batch before = unpackBefore(paired.partners, paired.memory);
    std::vector<CellComparer::Changes> found;
    found.reserve(plan_.compared.size());
    for (const ComparePlan::ComparedColumn& column : plan_.compared)
        found.push_back(
            column.cells.compare(before.columns[column.before], after.columns[column.after], pairs, errors));

    const auto hasFailed = [&](uint32_t row) { return errors.has(row); };
    std::vector<RowList> changes;
    for (auto& [rows, respelledCodes] : found) {
        std::erase_if(rows, hasFailed);
        std::erase_if(respelledCodes, hasFailed);
        for (const uint32_t row : rows)
            states[row] = State::Changed;
        counts_.changedCells[changes.size()] += rows.size();
        counts_.respelledCodes[changes.size()] += respelledCodes.size();
        changes.push_back(std::move(rows));
    }

    RowList same;
    RowList others;
    same.reserve(after.rows);
    for (uint32_t row = 0; row < after.rows; ++row) {
        if (!errors.has(row))
            (states[row] == State::Unchanged ? same : others).push_back(row);
    }
    auto change = makeColumn({Type::Text}, others.size());
    const std::string_view added = change->keepText("added");
    const std::string_view changed = change->keepText("changed");
    size_t addedRows = 0;
    for (size_t index = 0; index < others.size(); ++index) {
        const bool isAdded = states[others[index]] == State::Added;
        change->texts()[index] = isAdded ? added : changed;
        addedRows += isAdded ? 1 : 0;
    }
    counts_.added += addedRows;
    counts_.changed += others.size() - addedRows;
    counts_.same += same.size();

    if (!others.empty())
        output.send(Out, withChange(inRowColumns(After, take(after, others)), change));
    sendDifferences(before, after, changes, output);
    output.send(Same, after, same);
    if (!errors.empty())
        output.fail(inRowColumns(After, after), errors);
}

void CompareOutput::sendDifferences(const Batch& before, const Batch& after,
                                    const std::vector<RowList>& changes, Output& output) const {
    size_t total = 0;
    for (const RowList& rows : changes)
        total += rows.size();
    if (total == 0 || !output.isRead(Differences))
        return output.countUnread(Differences, total);

    struct Cell {
        uint32_t row;
        uint32_t column;
        /// Among the changes of its column.
        uint32_t index;
    };
    std::vector<Cell> cells;
    cells.reserve(total);
    const auto texts = std::make_shared<std::vector<std::array<ColumnPtr, 3>>>(changes.size());
    for (uint32_t column = 0; column < changes.size(); ++column) {
        const RowList& rows = changes[column];
        if (rows.empty())
            continue;
        const ComparePlan::ComparedColumn& compared = plan_.compared[column];
        (*texts)[column] = {textCell(compared.name), asText(take(*before.columns[compared.before], rows)),
                            asText(take(*after.columns[compared.after], rows))};
        for (uint32_t index = 0; index < rows.size(); ++index)
            cells.push_back({rows[index], column, index});
    }
    std::ranges::stable_sort(cells, {}, &Cell::row);

    for (size_t first = 0; first < total; first += batchRows_) {
        const auto some = std::span(cells).subspan(first, std::min(batchRows_, total - first));
        RowList rows(some.size());
        std::ranges::transform(some, rows.begin(), &Cell::row);
        Batch differences = take(withColumns(after, plan_.besideDifferences), rows);
        for (size_t part = 0; part < 3; ++part) {
            auto column = makeColumn(part == 0 ? ColumnType() : plan_.cellTypes[part - 1], some.size());
            column->hold(texts);
            for (size_t row = 0; row < some.size(); ++row) {
                const Column& source = *(*texts)[some[row].column][part];
                const size_t index = part == 0 ? 0 : some[row].index;
                column->texts()[row] = source.texts()[index];
                column->nulls()[row] = source.isNull(index);
            }
            differences.columns.push_back(std::move(column));
        }
        output.send(Differences, differences);
    }
}

void CompareOutput::sendBefore(Unpaired unpaired, Output& output) {
    if (unpaired.cells.empty())
        return;
    Batch rows = unpackBefore(unpaired.cells, unpaired.memory);
    const uint64_t first = unpaired.numbers.front();
    auto offsets = std::make_shared<RowList>(rows.rows);
    std::ranges::transform(unpaired.numbers, offsets->begin(),
                           [&](uint64_t number) { return static_cast<uint32_t>(number - first); });
    rows.numbers = {first, std::move(offsets)};

    RowErrors errors;
    NumberSpellings checkedAlready;
    plan_.matcher.targetKeys(rows, errors, checkedAlready);
    refuseRepeats(Before, rows, unpaired.repeats, errors);
    rows = inRowColumns(Before, rows);
    const RowList removed = otherRows(errors.rows(), rows.rows);
    counts_.removed += removed.size();
    output.send(Out, withChange(rows, repeat(*textCell("removed"), rows.rows)), removed);
    output.fail(rows, errors);
}

}
