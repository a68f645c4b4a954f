#include "nodes/enrich/lookup/lookup_operator.h"

#include "nodes/enrich/lookup/answer_finder.h"
#include "nodes/enrich/lookup/lookup_traits.h"
#include "runtime/columns/convert.h"

#include <algorithm>

namespace rowflow {
namespace {

using OnMiss = LookupPlan::OnMiss;
using OnOutage = LookupPlan::OnOutage;

class DirectLookup : public LookupOperator {
public:
    using LookupOperator::LookupOperator;

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Keys keys = plan->table->matcher.probeKeys(batch, errors);
        Answers answers;
        try {
            answers = finder_.find(keys, output.expectedSourceRows());
        } catch (const KeyInDoubt&) {
            return processInHalves(batch, output);
        }
        enrich(batch, answers, errors, output);
    }

    bool maySkip(size_t, const Batch& batch) const override {
        return finder_.answersAllKeys() && isPastWarnings() &&
               plan->table->matcher.hasPlainKeys(batch, false);
    }

private:
    AnswerFinder finder_{plan->table, plan->policy, run, counts};
};

}

std::unique_ptr<Operator> startDirectLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<DirectLookup>(std::move(plan), run);
}

void LookupOperator::processInHalves(const Batch& batch, Output& output) {
    if (batch.rows == 1)
        throw;
    process(0, slice(batch, 0, batch.rows / 2), output);
    process(0, slice(batch, batch.rows / 2, batch.rows), output);
}

void LookupOperator::enrich(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output) {
    const std::span cells(answers->texts(), batch.rows);
    const bool allArePlain = std::ranges::all_of(
        cells, [](std::string_view answer) { return answer.empty() || kindOf(answer) == AnswerKind::One; });
    if (!allArePlain)
        settleOutage(batch, answers, errors, output);
    if (classify(batch, *answers, errors, output) && allArePlain) {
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

/// Leaves no answer of the kind Backend.
void LookupOperator::settleOutage(const Batch& batch, const Answers& answers, RowErrors& errors,
                                  Output& output) {
    for (uint32_t row = 0; row < batch.rows; ++row) {
        std::string_view& answer = answers->texts()[row];
        if (!isBackendError(answer))
            continue;
        const std::string message(answer.substr(1));
        if (plan->onOutage == OnOutage::Fail) {
            // The rows before it go first, since an error among them is the earlier one.
            RowErrors earlier;
            for (const RowError& error : errors.inRowOrder()) {
                if (error.row < row)
                    earlier.add(error.row, error.message, error.code);
            }
            if (row > 0)
                enrich(slice(batch, 0, row), take(*answers, allRows(row)), earlier, output);
            throw BackendError("{}", message);
        }
        ++rowsInOutage_;
        answer = {};
        if (plan->onOutage == OnOutage::Error)
            errors.add(row, message, ErrorCode::Backend);
    }
}

/// Counts the rows and adds their errors. Gives whether all of them go on to `out`.
bool LookupOperator::classify(const Batch& batch, const Column& answers, RowErrors& errors, Output& output) {
    const size_t unanswered = errors.rows().size();
    std::vector<ColumnPtr> keyValues;
    const auto keyOf = [&](size_t row) {
        for (RowErrors known; keyValues.size() < plan->probes.size();)
            keyValues.push_back(plan->probes[keyValues.size()]->evaluate(batch, known));
        return fmt::format(fmt::runtime(keyValues.size() == 1 ? "the key {}" : "the key ({})"),
                           describeRow(keyValues, row));
    };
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
    output.countMatches(matched, missed);
    if (plan->onMiss == OnMiss::Drop)
        output.countDropped(missed);
    if (matched > 0 && !hasMatched_)
        hasMatched_ = true;
    if (missed > 0 && !hasMissed_)
        hasMissed_ = true;
    return errors.empty() && (missed == 0 || plan->onMiss == OnMiss::Emit);
}

/// Keeps the matches of one input row together, so that it fails whole or not at all.
void LookupOperator::sendInParts(const Batch& batch, const Answers& answers, RowErrors& errors,
                                 Output& output) {
    Matches matches;
    for (uint32_t row = 0; row < batch.rows; ++row) {
        const std::string_view answer = answers->texts()[row];
        if (errors.has(row) || (answer.empty() && plan->onMiss != OnMiss::Emit))
            continue;
        if (answer.empty()) {
            matches.misses.push_back(static_cast<uint32_t>(matches.cursors.size()));
            matches.cursors.push_back(nullptr);
        } else {
            forEachMatch(answer, [&](const char* fields) { matches.cursors.push_back(fields); });
        }
        matches.rows.resize(matches.cursors.size(), row);
        if (matches.rows.size() >= run.tuning.batchRows) {
            send(batch, matches, answers, errors, output);
            matches = {};
        }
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
    errors.addFromTaken(unconverted, matches.rows);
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
    if (counts.passedMemoryLimit) {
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
