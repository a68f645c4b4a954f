#include "nodes/enrich/lookup/lookup_operator.h"

#include "algorithms/similarity/similar_key.h"
#include "nodes/enrich/lookup/lookup_traits.h"
#include "runtime/columns/convert.h"
#include "runtime/diagnostics/check.h"
#include "runtime/run/failure_at_row.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using OnMiss = LookupPlan::OnMiss;
using OnOutage = LookupPlan::OnOutage;

/// Of the fetched fields in one batch, unless a single row has more.
constexpr size_t mostBytesSent = 4 << 20;

/// A row gets the error of its first match that has one. `rows` has the row of each match.
void addErrorsOfMatches(RowErrors& errors, const RowErrors& ofMatches, const RowList& rows) {
    for (const RowError& error : ofMatches.inRowOrder())
        errors.add(rows[error.row], error.message, error.code);
}

}

void LookupOperator::inPartsThatFit(const Batch& batch, uint64_t position, const Step& step) const {
    const auto fits = [&](uint64_t guaranteed) {
        try {
            step(batch, position, std::make_shared<LookupMemory>(run.memory, guaranteed));
            return true;
        } catch (const OutOfRoom&) {
            return false;
        }
    };
    if (fits(LookupMemory::bytesOfBatch))
        return;
    if (const size_t half = batch.rows / 2; half > 0) {
        inPartsThatFit(slice(batch, 0, half), position, step);
        inPartsThatFit(slice(batch, half, batch.rows - half), position + half, step);
    } else {
        const bool hasFitted = fits(UINT64_MAX);
        ROWFLOW_CHECK(hasFitted);
    }
}

void LookupOperator::enrich(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output,
                            bool continuesRow) {
    const std::span cells(answers->texts(), batch.rows);
    const bool allArePlain = std::ranges::all_of(
        cells, [](std::string_view answer) { return answer.empty() || kindOf(answer) == AnswerKind::One; });
    if (!allArePlain)
        settleUnanswered(batch, answers, errors, output, continuesRow);
    if (classify(batch, *answers, errors, output, continuesRow) && allArePlain) {
        Matches matches;
        matches.cursors.resize(batch.rows);
        for (uint32_t row = 0; row < batch.rows; ++row) {
            matches.cursors[row] = cells[row].empty() ? nullptr : cells[row].data() + 1;
            if (cells[row].empty())
                matches.misses.push_back(row);
        }
        send(batch, matches, answers, errors, output);
    } else {
        sendInParts(batch, answers, errors, output);
    }
    output.fail(batch, errors);
}

/// Leaves no answer of the kind Backend or Fatal.
void LookupOperator::settleUnanswered(const Batch& batch, const Answers& answers, RowErrors& errors,
                                      Output& output, bool continuesRow) {
    for (uint32_t row = 0; row < batch.rows; ++row) {
        std::string_view& answer = answers->texts()[row];
        if (!isUnanswered(answer))
            continue;
        const std::string message(answer.substr(1));
        if (plan->onOutage == OnOutage::Fail || kindOf(answer) == AnswerKind::Fatal) {
            // The rows before it go first, since an error among them is the earlier one.
            RowErrors earlier;
            for (const RowError& error : errors.inRowOrder()) {
                if (error.row < row)
                    earlier.add(error.row, error.message, error.code);
            }
            if (row > 0)
                enrich(slice(batch, 0, row), take(*answers, allRows(row)), earlier, output, continuesRow);
            throw FailureAtRow(batch.numbers[row], message);
        }
        ++rowsInOutage_;
        answer = {};
        if (plan->onOutage == OnOutage::Error)
            errors.add(row, message, ErrorCode::Backend);
    }
}

/// Counts the rows, adds their errors and hands over the misses. Gives whether all of them go on to `out`.
bool LookupOperator::classify(const Batch& batch, const Column& answers, RowErrors& errors, Output& output,
                              bool continuesRow) {
    const size_t unanswered = errors.rows().size();
    std::vector<ColumnPtr> keyValues;
    const auto keyOf = [&](size_t row) {
        for (RowErrors known; keyValues.size() < plan->probes.size();)
            keyValues.push_back(plan->probes[keyValues.size()]->evaluate(batch, known));
        return describeKey(keyValues, row);
    };
    RowList misses;
    for (uint32_t row = 0, end = output.isRead(LookupPlan::Unmatched) ? batch.rows : 0; row < end; ++row) {
        if (answers.texts()[row].empty() && !errors.has(row))
            misses.push_back(row);
    }
    size_t matched = 0;
    for (size_t row = 0; row < batch.rows; ++row) {
        const std::string_view answer = answers.texts()[row];
        matched += answer.empty() ? 0 : 1;
        if (isError(answer)) [[unlikely]] {
            errors.add(row, fmt::format("{} {}", keyOf(row), answer.substr(1)),
                       kindOf(answer) == AnswerKind::Conflict ? ErrorCode::MultipleMatches
                                                              : ErrorCode::BadValue);
        } else if (plan->onMiss == OnMiss::Error && answer.empty()) {
            errors.add(row, fmt::format("{} has no match in {}.", keyOf(row), plan->tableTitle),
                       ErrorCode::NoMatch);
        }
    }
    const size_t missed = batch.rows - matched - unanswered;
    output.countMatches(matched - (continuesRow ? 1 : 0), missed);
    if (misses.empty())
        output.countUnread(LookupPlan::Unmatched, missed);
    else
        output.send(LookupPlan::Unmatched, batch, misses);
    if (plan->onMiss == OnMiss::Drop)
        output.countDropped(missed);
    if (matched > 0 && !hasMatched_)
        hasMatched_ = true;
    if (missed > 0 && !hasMissed_)
        hasMissed_ = true;
    return errors.empty() && (missed == 0 || plan->onMiss == OnMiss::Emit);
}

/// Adds the error, if any, that sending all the matches of a row would give.
void LookupOperator::checkFields(const Answers& answers, uint32_t row, RowErrors& errors) const {
    std::vector<const char*> cursors;
    const auto check = [&] {
        std::vector<ColumnPtr> fields = unpackRows(plan->answerTypes, cursors, nullptr);
        RowErrors unconverted;
        plan->fields.finish(fields, {}, unconverted);
        addErrorsOfMatches(errors, unconverted, RowList(cursors.size(), row));
        cursors.clear();
    };
    forEachMatch(answers->texts()[row], [&](const char* fields) {
        cursors.push_back(fields);
        if (cursors.size() == Tuning::defaultBatchRows)
            check();
    });
    check();
}

/// A row fails whole or not at all, so one whose matches may take several batches is checked first.
void LookupOperator::sendInParts(const Batch& batch, const Answers& answers, RowErrors& errors,
                                 Output& output) {
    constexpr size_t largestUncheckedAnswer = 4096;
    Matches matches;
    size_t bytes = 0;
    const auto sendIfFull = [&] {
        if (matches.rows.size() < run.tuning.batchRows && bytes < mostBytesSent)
            return;
        send(batch, matches, answers, errors, output);
        matches = {};
        bytes = 0;
    };
    for (uint32_t row = 0; row < batch.rows; ++row) {
        const std::string_view answer = answers->texts()[row];
        const bool maySplit = answer.size() > largestUncheckedAnswer && !plan->addsList && !errors.has(row);
        if (maySplit && plan->fields.converts())
            checkFields(answers, row, errors);
        if (errors.has(row) || (answer.empty() && plan->onMiss != OnMiss::Emit))
            continue;
        const auto add = [&](const char* fields) {
            matches.cursors.push_back(fields);
            matches.rows.push_back(row);
        };
        if (answer.empty()) {
            matches.misses.push_back(static_cast<uint32_t>(matches.cursors.size()));
            add(nullptr);
        } else {
            const char* previous = answer.data();
            forEachMatch(answer, [&](const char* fields) {
                bytes += fields - std::exchange(previous, fields);
                if (maySplit)
                    sendIfFull();
                add(fields);
            });
            bytes += answer.data() + answer.size() - previous;
        }
        sendIfFull();
    }
    if (!matches.rows.empty())
        send(batch, matches, answers, errors, output);
}

void LookupOperator::send(const Batch& batch, Matches& matches, const Answers& answers, RowErrors& errors,
                          Output& output) {
    std::vector<ColumnPtr> fields = unpackRows(plan->answerTypes, matches.cursors, answers);
    RowErrors unconverted;
    if (const size_t nulled = plan->fields.finish(fields, matches.misses, unconverted); nulled > 0)
        nulled_ += nulled;
    const bool lists = plan->addsList;
    const Batch own = matches.rows.empty() ? batch : take(batch, matches.rows);
    if (unconverted.empty() && !lists)
        return output.send(0, plan->merge.apply(own, fields, matches.misses));

    if (matches.rows.empty())
        matches.rows = allRows(batch.rows);
    addErrorsOfMatches(errors, unconverted, matches.rows);
    if (lists)
        fields.push_back(listsOf(fields, matches));
    RowList kept;
    for (uint32_t index = 0; index < matches.rows.size(); ++index) {
        const uint32_t row = matches.rows[index];
        if (!errors.has(row) && !(lists && index > 0 && matches.rows[index - 1] == row))
            kept.push_back(index);
    }
    output.send(0, plan->merge.apply(own, fields, matches.misses), kept);
}

/// At the first match of each input row, all of its matches as a JSON array.
ColumnPtr LookupOperator::listsOf(const std::vector<ColumnPtr>& fields, const Matches& matches) const {
    std::vector<ColumnPtr> encoded;
    std::ranges::transform(fields, std::back_inserter(encoded),
                           [](const ColumnPtr& field) { return asJson(field); });
    auto lists = makeNullColumn({Type::Json}, matches.rows.size());
    for (size_t first = 0, end = 0; first < matches.rows.size(); first = end) {
        std::string list = "[";
        for (; end < matches.rows.size() && matches.rows[end] == matches.rows[first]; ++end) {
            if (!matches.cursors[end])
                continue;
            list += end > first ? ",{" : "{";
            for (size_t field = 0; field < encoded.size(); ++field) {
                list += field > 0 ? "," : "";
                appendJsonString(list, plan->fields.schema()[field].name);
                list.append(":").append(encoded[field]->isNull(end) ? "null" : encoded[field]->texts()[end]);
            }
            list += '}';
        }
        lists->setText(first, list + ']');
        lists->nulls()[first] = false;
    }
    return lists;
}

void LookupOperator::report(OperatorReport& report) const {
    using Strategy = FetchPolicy::Strategy;
    const bool mustLoad = plan->table && plan->table->keyColumns.empty();
    const Strategy strategy = counts.hasLoaded || mustLoad ? Strategy::Preload
                              : counts.gaveUpLoading       ? Strategy::Batch
                                                           : plan->policy.strategy;
    // The scheduler has the counts, unless there was no row.
    report.details = Json::object({{"matched", 0}, {"missed", 0}});
    report.details.set("keysFetched", counts.keysFetched.load());
    report.details.set("requests", counts.requests.load());
    report.details.set("strategy", strategy == Strategy::Preload  ? "preload"
                                   : strategy == Strategy::PerKey ? "perKey"
                                                                  : "batch");
    if (counts.hasSpilled)
        report.details.set("spilled", true);
    if (counts.hasLoaded)
        report.details.set("rowsLoaded", counts.rowsLoaded.load());
    if (plan->policy.bloomFilter)
        report.details.set("keysFiltered", counts.keysFiltered.load());
    if (plan->hasStore)
        report.details.set("keysFromStore", counts.keysFromStore.load());
    if (const uint64_t values = nulled_; values > 0)
        report.details.set("valuesNulled", values);
    if (const uint64_t rows = rowsInOutage_; rows > 0)
        report.details.set("backendErrors", rows);
    if (counts.passedMemoryLimit && plan->similar) {
        report.warnings.emplace_back(pastMemoryLimit);
    } else if (counts.passedMemoryLimit) {
        report.warnings.push_back(fmt::format(
            "{} cannot be asked by key, so it was loaded past the memory limit. A Join would stay within it.",
            plan->tableTitle));
    }
    if (plan->table)
        std::ranges::move(plan->table->table->warnings(), std::back_inserter(report.warnings));
    std::ranges::move(countedLookupWarnings(*plan, report.details, hasMissed_ && !hasMatched_),
                      std::back_inserter(report.warnings));
}

}
