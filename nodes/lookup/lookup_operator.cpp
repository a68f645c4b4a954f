#include "nodes/lookup/answer_cache.h"
#include "nodes/lookup/table_answers.h"
#include "runtime/columns/convert.h"

namespace rowflow {
namespace {

using OnMiss = LookupPlan::OnMiss;
using Rule = MatchChooser::Rule;

class LookupOperator : public Operator {
public:
    LookupOperator(std::shared_ptr<const LookupPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), table_(*plan_, run), cache_(plan_->cacheSize) {
        for (const size_t column : plan_->fields.columns())
            fieldTypes_.push_back(plan_->table->schema()[column].type);
        if (plan_->savedAnswers)
            saved_ = std::make_unique<SavedAnswers>(*plan_->savedAnswers, run);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Keys keys = plan_->matcher.probeKeys(batch, errors);
        const Answers answers = findAnswers(keys, output.expectedSourceRows());
        const bool eachHasOneRow = classify(keys, *answers, errors, output);

        Matches matches;
        if (eachHasOneRow) {
            matches.cursors.resize(batch.rows);
            for (uint32_t row = 0; row < batch.rows; ++row) {
                const std::string_view answer = answers->texts()[row];
                matches.cursors[row] = answer.empty() ? nullptr : answer.data() + 1;
                if (answer.empty())
                    matches.misses.push_back(row);
            }
            send(batch, matches, answers, errors, output);
        } else {
            sendInParts(batch, answers, errors, output);
        }
        output.fail(batch, errors);
    }

    void report(OperatorReport& report) const override {
        table_.report(report.details);
        if (saved_)
            report.details.set("keysFromStore", saved_->keysFound());
        if (nulled_ > 0) {
            report.details.set("valuesNulled", nulled_.load());
            report.warnings.push_back(
                fmt::format("lenient fields made {} value{} NULL.", nulled_.load(), nulled_ == 1 ? "" : "s"));
        }
        if (hasMissed_ && !hasMatched_)
            report.warnings.push_back(
                fmt::format("no row matched {}. Check the keys on both sides.", plan_->table->title()));
    }

private:
    /// Output rows, each with its packed fields or null.
    struct Matches {
        /// The input row of each; empty where they are the input's own rows.
        RowList rows;
        std::vector<const char*> cursors;
        RowList misses;
    };

    Answers findAnswers(const Keys& keys, std::optional<uint64_t> expectedRows) {
        if (!saved_ && table_.loadIfDue(expectedRows))
            return table_.find(keys);
        const AnswerCache::Source fromTable = [&](const Keys& wanted) {
            table_.loadIfDue(expectedRows);
            return table_.find(wanted);
        };
        const AnswerCache::Source fromStore = [&](const Keys& wanted) {
            return saved_ ? saved_->find(wanted, fromTable) : fromTable(wanted);
        };
        return findDistinct(keys, [&](const Keys& wanted) {
            return plan_->cacheWithinRun ? cache_.find(wanted, fromStore) : fromStore(wanted);
        });
    }

    /// Counts the rows and adds their errors. Gives whether each becomes exactly one row, with at most one
    /// match.
    bool classify(const Keys& keys, const Column& answers, RowErrors& errors, Output& output) {
        const size_t keyErrors = errors.rows().size();
        const auto keyOf = [&](size_t row) {
            return fmt::format(fmt::runtime(keys.values.size() > 1 ? "the key ({})" : "the key {}"),
                               describeRow(keys.values, row));
        };
        size_t matched = 0;
        bool anyHasMany = false;
        for (size_t row = 0; row < answers.size(); ++row) {
            const std::string_view answer = answers.texts()[row];
            matched += answer.empty() ? 0 : 1;
            if (answer.empty() ? plan_->onMiss != OnMiss::Error : kindOf(answer) == AnswerKind::One)
                [[likely]]
                continue;
            if (answer.empty())
                errors.add(row, fmt::format("{} has no match in {}.", keyOf(row), plan_->table->title()),
                           ErrorCode::NoMatch);
            else if (kindOf(answer) == AnswerKind::Many)
                anyHasMany = true;
            else
                errors.add(row, fmt::format("{} {}", keyOf(row), answer.substr(1)),
                           kindOf(answer) == AnswerKind::Conflict ? ErrorCode::MultipleMatches
                                                                  : ErrorCode::BadValue);
        }
        const size_t missed = answers.size() - matched - keyErrors;
        output.countMatches(matched, missed);
        if (plan_->onMiss == OnMiss::Drop)
            output.countDropped(missed);
        if (matched > 0 && !hasMatched_)
            hasMatched_ = true;
        if (missed > 0 && !hasMissed_)
            hasMissed_ = true;
        return errors.empty() && !anyHasMany && (missed == 0 || plan_->onMiss == OnMiss::Emit);
    }

    /// Keeps the matches of one input row together, so that it fails whole or not at all.
    void sendInParts(const Batch& batch, const Answers& answers, RowErrors& errors, Output& output) {
        Matches matches;
        for (uint32_t row = 0; row < batch.rows; ++row) {
            const std::string_view answer = answers->texts()[row];
            if (errors.has(row) || (answer.empty() && plan_->onMiss != OnMiss::Emit))
                continue;
            if (answer.empty()) {
                matches.misses.push_back(static_cast<uint32_t>(matches.cursors.size()));
                matches.cursors.push_back(nullptr);
            } else {
                forEachMatch(answer, [&](const char* fields) { matches.cursors.push_back(fields); });
            }
            matches.rows.resize(matches.cursors.size(), row);
            if (matches.rows.size() >= run_.tuning.batchRows) {
                send(batch, matches, answers, errors, output);
                matches = {};
            }
        }
        if (!matches.rows.empty())
            send(batch, matches, answers, errors, output);
    }

    void send(const Batch& batch, Matches& matches, const Answers& answers, RowErrors& errors,
              Output& output) {
        std::vector<ColumnPtr> fields = unpackRows(fieldTypes_, matches.cursors, answers);
        RowErrors unconverted;
        if (const size_t nulled = plan_->fields.finish(fields, matches.misses, unconverted); nulled > 0)
            nulled_ += nulled;
        const bool lists = plan_->chooser.rule() == Rule::List;
        const Batch own = matches.rows.empty() ? batch : take(batch, matches.rows);
        if (unconverted.empty() && !lists)
            return output.send(0, plan_->merge.apply(own, fields, matches.misses));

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
        output.send(0, plan_->merge.apply(own, fields, matches.misses), kept);
    }

    /// At the first match of each input row, all of its matches as a JSON array.
    ColumnPtr listsOf(const std::vector<ColumnPtr>& fields, const Matches& matches) const {
        std::vector<ColumnPtr> encoded;
        std::ranges::transform(fields, std::back_inserter(encoded), asJson);
        auto lists = makeNullColumn({Type::Json}, matches.rows.size());
        for (size_t first = 0, end = 0; first < matches.rows.size(); first = end) {
            std::string list = "[";
            for (; end < matches.rows.size() && matches.rows[end] == matches.rows[first]; ++end) {
                if (!matches.cursors[end])
                    continue;
                list += end > first ? ",{" : "{";
                for (size_t field = 0; field < encoded.size(); ++field) {
                    list += field > 0 ? "," : "";
                    appendJsonString(list, plan_->fields.schema()[field].name);
                    list.append(":").append(encoded[field]->isNull(end) ? "null"
                                                                        : encoded[field]->texts()[end]);
                }
                list += '}';
            }
            lists->setText(first, list + ']');
            lists->nulls()[first] = false;
        }
        return lists;
    }

    std::shared_ptr<const LookupPlan> plan_;
    const RunContext& run_;
    std::vector<ColumnType> fieldTypes_;
    TableAnswers table_;
    AnswerCache cache_;
    std::unique_ptr<SavedAnswers> saved_;
    std::atomic<bool> hasMatched_ = false;
    std::atomic<bool> hasMissed_ = false;
    std::atomic<uint64_t> nulled_ = 0;
};

}

std::unique_ptr<Operator> startLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<LookupOperator>(std::move(plan), run);
}

}
