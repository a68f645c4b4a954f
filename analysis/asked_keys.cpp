#include "analysis/asked_keys.h"

#include "analysis/diagnosis_words.h"
#include "analysis/fix_search.h"
#include "nodes/enrich/lookup/answer_finder.h"

#include <algorithm>

namespace rowflow {
namespace {

struct Reply {
    enum Kind : uint8_t { Unknown, Miss, Match, Conflict };

    Kind kind = Unknown;
    /// Of the fields.
    uint64_t hash = 0;

    bool matches() const { return kind >= Match; }
    bool operator==(const Reply&) const = default;
};

/// Each key is asked for once, and an outage is never taken for a miss.
FetchPolicy policyForAsking(FetchPolicy policy) {
    if (policy.strategy != FetchPolicy::Strategy::PerKey)
        policy.strategy = FetchPolicy::Strategy::Batch;
    policy.cacheWithinRun = true;
    policy.cacheSize = 0;
    policy.bloomFilter = false;
    policy.hitTtl = policy.missTtl = FetchPolicy::forEver;
    policy.stopsAtOutage = true;
    return policy;
}

class KeyAsker {
public:
    KeyAsker(const std::shared_ptr<const LookupTable>& lookup, const FetchPolicy& policy,
             const KeySides& sides, const KeySetting& setting, const RequestMeter& meter,
             const RunContext& run, Diagnosis& diagnosis)
        : policy_(policyForAsking(policy)), finder_(lookup, policy_, run, counts_), sides_(sides),
          probes_(*sides.probes()), setting_(setting), meter_(meter), run_(run), diagnosis_(diagnosis) {}

    RowList run() {
        today_ = ask({}, sides_.misses());
        RowList unknown;
        for (const uint32_t key : sides_.misses())
            (today_[key].kind == Reply::Unknown ? unknown : known_).push_back(key);
        std::ranges::copy_if(known_, std::back_inserter(open_),
                             [this](uint32_t key) { return !today_[key].matches(); });
        unchecked_ = probes_.rowsWith(unknown);
        diagnosis_.today += forecastOf(today_);

        for (const Cause cause : simplestFirst()) {
            std::vector<FixSteps> ways;
            for (const std::string& way : remedies()[positionOfRemedy(cause)].ways)
                ways.push_back({way});
            explain(cause, ways);
        }
        // An API's own spelling is not known, so only the likely ones are tried.
        explain(Cause::Combined, {{"NORMALIZE_SPACE({})", "LOWER({})"},
                                  {"NORMALIZE_SPACE({})", "UPPER({})"},
                                  {"NORMALIZE_SPACE({})", "UNACCENT({})", "LOWER({})"},
                                  {"REMOVE_SPACE({})", "REMOVE_PUNCTUATION({})"}});
        addNotes(unknown);
        return open_;
    }

private:
    KeyFix fixWith(const FixSteps& steps) const {
        return KeyFix(sides_.matcher().parts().size(), {steps, {}});
    }

    /// By the number of the key. The most frequent are asked for first.
    std::vector<Reply> ask(const FixSteps& steps, const RowList& keys) {
        const KeyMatcher matcher = sides_.matcherWith(fixWith(steps));
        const RowList inTurn = probes_.mostFrequent(keys, keys.size());
        std::vector<Reply> replies(probes_.size());
        const size_t stretch = std::max<size_t>(finder_.table().keysPerRequest() * 100, 10'000);
        for (size_t first = 0; first < inTurn.size(); first += stretch) {
            run_.throwIfStopping();
            const Rows rows = Rows(inTurn).subspan(first, std::min(stretch, inTurn.size() - first));
            RowErrors errors;
            const Keys all = matcher.probeKeys(probes_.at(rows), errors);
            const DistinctRows distinct = distinctRows(all);
            const std::vector<Reply> own = repliesTo(all.taken(distinct.rows));
            for (size_t row = 0; row < rows.size(); ++row)
                replies[rows[row]] =
                    distinct.positions[row] == noRow ? Reply{Reply::Miss} : own[distinct.positions[row]];
        }
        return replies;
    }

    std::vector<Reply> repliesTo(const Keys& keys) {
        const Answers answers = makeAnswers(keys.hashes.size());
        const RowList open = finder_.recall(keys, *answers, 0);
        const Rows asked = Rows(open).first(std::min(
            open.size(), std::min<size_t>(meter_.left(), open.size()) * finder_.table().keysPerRequest()));
        if (!asked.empty()) {
            const Answers fetched = finder_.table().fetch(keys.taken(asked));
            throwIfUnanswered(*fetched);
            finder_.remember(keys.taken(asked), *fetched);
            scatter(*answers, *fetched, asked);
        }
        std::vector<Reply> replies;
        for (const std::string_view answer : std::span(answers->texts(), answers->size()))
            replies.push_back({answer.empty()                           ? Reply::Miss
                               : kindOf(answer) == AnswerKind::Conflict ? Reply::Conflict
                                                                        : Reply::Match,
                               hashKey(answer)});
        for (const uint32_t row : Rows(open).subspan(asked.size()))
            replies[row] = {};
        return replies;
    }

    Forecast forecastOf(const std::vector<Reply>& replies) const {
        Forecast forecast{.missed = probes_.rowsWith(sides_.nullKeys()), .unchecked = unchecked_};
        for (const uint32_t key : known_) {
            const uint64_t rows = probes_.counts[key];
            const Reply& was = today_[key];
            const Reply& is = replies[key];
            (is.matches()             ? forecast.matched
             : is.kind == Reply::Miss ? forecast.missed
                                      : forecast.unchecked) += rows;
            forecast.conflicts += is.kind == Reply::Conflict ? rows : 0;
            forecast.recovered += !was.matches() && is.matches() ? rows : 0;
            forecast.changedMatches += was.matches() && is.kind != Reply::Unknown && is != was ? rows : 0;
            forecast.lostMatches += was.matches() && is.kind == Reply::Miss ? rows : 0;
        }
        forecast.pairs = forecast.matched;
        return forecast;
    }

    void explain(Cause cause, const std::vector<FixSteps>& ways) {
        FixSteps best;
        RowList recovered;
        for (const FixSteps& steps : ways) {
            const std::vector<Reply> replies = ask(steps, open_);
            RowList keys;
            for (const uint32_t key : open_) {
                if (replies[key].matches())
                    keys.push_back(key);
                isShort_ = isShort_ || replies[key].kind == Reply::Unknown;
            }
            if (probes_.rowsWith(keys) > probes_.rowsWith(recovered)) {
                best = steps;
                recovered = keys;
            }
        }
        if (recovered.empty())
            return;
        const KeyMatcher matcher = sides_.matcherWith(fixWith(best));
        CauseCount& count = diagnosis_.causes.emplace_back(CauseCount{cause});
        addRowsTo(count, probes_, recovered, [&](uint32_t key) {
            RowErrors errors;
            KeyCells cells;
            for (const ColumnPtr& part :
                 matcher.standardKeys(matcher.probeKeys(probes_.at({&key, 1}), errors)).columns)
                cells.emplace_back(part->texts()[0]);
            return cells;
        });
        const Forecast forecast = forecastOf(ask(best, known_));
        isShort_ = isShort_ || forecast.unchecked > 0;
        count.fix = setting_.apply(fixWith(best), forecast);
        open_ = withoutKeys(open_, recovered);
    }

    void addNotes(const RowList& unknown) {
        const std::string title = finder_.lookup().table->title();
        std::vector<std::string>& notes = diagnosis_.notes;
        notes.push_back(
            fmt::format("The keys of {} were not listed, so there is nothing on faults in its own keys, "
                        "its duplicates or the nearest keys.",
                        title));
        if (counts_.keysFromStore > 0)
            notes.push_back(
                fmt::format("The cache store answered for {}.", countOf(counts_.keysFromStore, "key")));
        if (!unknown.empty()) {
            const size_t perRequest = finder_.table().keysPerRequest();
            notes.push_back(fmt::format("Not checked: {} with {}, which would take about {}.",
                                        countOf(unchecked_, "row"), countOf(unknown.size(), "key"),
                                        countOf((unknown.size() + perRequest - 1) / perRequest, "request")));
        }
        if (isShort_)
            notes.emplace_back(
                "Not every other spelling of the keys was asked for, so some rows that count as "
                "absent may have another cause.");
        if (isShort_ || !unknown.empty()) {
            diagnosis_.needsRequests = true;
            diagnosis_.isComplete = false;
        }
    }

    FetchPolicy policy_;
    FetchCounts counts_;
    AnswerFinder finder_;
    const KeySides& sides_;
    const CountedKeys& probes_;
    const KeySetting& setting_;
    const RequestMeter& meter_;
    const RunContext& run_;
    Diagnosis& diagnosis_;

    std::vector<Reply> today_;
    /// The keys whose answer today is known, and those of them that miss and have no cause yet.
    RowList known_;
    RowList open_;
    uint64_t unchecked_ = 0;
    bool isShort_ = false;
};

}

RowList askForKeys(const std::shared_ptr<const LookupTable>& lookup, const FetchPolicy& policy,
                   const KeySides& sides, const KeySetting& setting, const RequestMeter& meter,
                   const RunContext& run, Diagnosis& diagnosis) {
    return KeyAsker(lookup, policy, sides, setting, meter, run, diagnosis).run();
}

}
