#include "analysis/diagnosis.h"

#include "analysis/absent_keys.h"
#include "analysis/asked_keys.h"
#include "analysis/diagnosis_words.h"
#include "analysis/fix_search.h"
#include "analysis/key_suggestions.h"
#include "analysis/similar_fix.h"
#include "analysis/similar_trial.h"
#include "analysis/stand_in.h"
#include "analysis/table_keys.h"
#include "nodes/enrich/lookup/similar/bind_similar.h"
#include "nodes/enrich/lookup/wired_table.h"
#include "nodes/traits/sources.h"
#include "runtime/plan/disabled_nodes.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

void addColumnsOf(const ExpressionPtr& expression, std::vector<size_t>& columns) {
    if (expression)
        std::ranges::copy(expression->columnsUsed(), std::back_inserter(columns));
}

/// The columns in which a Join's right rows with one key can disagree.
std::vector<size_t> fieldsOfJoin(const StandIn& join) {
    ColumnSet fields(join.node().scopes.at(findTrait<MatchesKeys>(join.node())->targetInput).size(), true);
    for (const KeyPart& part : join.joinMatcher().parts()) {
        if (const std::optional<size_t> column = part.target->plainColumn())
            fields[*column] = false;
    }
    return markedIn(fields);
}

/// For each input.
std::vector<std::vector<size_t>> columnsUsedBy(const StandIn& node) {
    std::vector<std::vector<size_t>> used(2);
    if (const std::shared_ptr<const LookupPlan> lookup = node.lookup()) {
        for (const ExpressionPtr& probe : lookup->probes)
            addColumnsOf(probe, used[0]);
        for (size_t name = 0; lookup->routes && name < lookup->routes->names.size(); ++name)
            addColumnsOf(lookup->routes->names[name].perRow, used[0]);
        if (lookup->isWired)
            used[LookupPlan::Reference] = lookup->table->columnsRead;
        return used;
    }
    used[1] = fieldsOfJoin(node);
    for (const KeyPart& part : node.joinMatcher().parts()) {
        addColumnsOf(part.probe, used[0]);
        addColumnsOf(part.target, used[1]);
    }
    return used;
}

/// Takes the place of a Lookup or Join: collects the keys of its sides, and at the end diagnoses them.
class Diagnoser : public Operator {
public:
    Diagnoser(const StandIn& node, const NodeEntry& entry, const DiagnosisOptions& options,
              const RequestMeter& meter, const RunContext& run, Diagnosis& diagnosis)
        : node_(node), entry_(entry), options_(options), meter_(meter), run_(run), diagnosis_(diagnosis),
          lookup_(node.lookup()), memory_(run.memory) {
        if (!lookup_) {
            rightFields_ = fieldsOfJoin(node);
            tables_[{}].sides = std::make_unique<KeySides>(node.joinMatcher(), KeySides::Conflict::Never,
                                                           node.context(), run, memory_);
        } else if (lookup_->isWired) {
            tables_[{}] = sidesFor(reference_.emplace(*lookup_->table, run).lookup());
        } else if (lookup_->table) {
            tables_[{}] = sidesFor(lookup_->table);
        }
    }

    void process(size_t input, const Batch& batch, Output& output) override {
        if (reference_ && input == LookupPlan::Reference)
            return reference_->add(batch, output);
        RowErrors errors;
        if (lookup_ && lookup_->routes)
            route(batch, errors, output);
        else if (KeySides& sides = *tables_.begin()->second.sides; input == 0)
            output.inOrder(0, sides.addProbes(batch, errors));
        else
            output.inOrder(0, sides.addTargets(batch, rightFields_, errors));
        output.inOrder(0, [this, input, rows = batch.rows, errors = errors.inRowOrder()] {
            diagnosis_.rows += input == 0 ? rows : 0;
            diagnosis_.failed += input == 0 ? errors.size() : 0;
            if (fault_.empty() && !errors.empty())
                fault_ = errors.front().message;
        });
    }

    void finish() override {
        std::vector<const OneTable*> listed;
        const Names* previous = nullptr;
        for (auto& [names, table] : tables_) {
            if (!table.sides)
                continue;
            const bool isListed = read(table);
            table.sides->match(previous && std::equal(names.begin(), names.begin() + 3, previous->begin()));
            if (!previous)
                nameKeys(table.sides->matcher());
            previous = &names;
            diagnosis_.failed += table.sides->failedRows();
            fault_ = fault_.empty() ? table.sides->fault() : fault_;
            addRowsTo(nullKeys_, *table.sides->probes(), table.sides->nullKeys());
            if (isListed && lookup_ && lookup_->similar)
                explainSimilarMisses(table);
            else if (isListed)
                listed.push_back(&table);
            else
                ask(table);
        }
        if (!listed.empty())
            explainMisses(listed);
        conclude();
    }

private:
    using Names = std::vector<std::string>;

    struct OneTable {
        /// Null for a Join.
        std::shared_ptr<const LookupTable> lookup;
        std::unique_ptr<KeySides> sides;
        /// Why there are no sides.
        std::string problem;
    };

    OneTable sidesFor(const std::shared_ptr<const LookupTable>& table) {
        return {table, std::make_unique<KeySides>(table->matcher, conflictOf(*table), node_.context(), run_,
                                                  memory_)};
    }

    void nameKeys(const KeyMatcher& matcher) {
        for (const KeyPart& part : matcher.parts()) {
            diagnosis_.keyNames.push_back(part.probeText);
            diagnosis_.otherNames.push_back(part.targetText);
        }
    }

    void route(const Batch& batch, RowErrors& errors, Output& output) {
        size_t routed = 0;
        const std::vector<LookupRoutes::Group> groups = lookup_->routes->groupsIn(batch, errors);
        const size_t failed = errors.rows().size();
        for (const auto& [names, rows] : groups) {
            const OneTable& table = tableNamed(names);
            RowErrors own;
            if (table.sides)
                output.inOrder(0, table.sides->addProbes(take(batch, rows), own));
            for (size_t row = 0; !table.sides && row < rows.size(); ++row)
                own.add(row, table.problem);
            errors.addFromTaken(own, rows);
            routed += rows.size();
        }
        output.inOrder(0, [this, unnamed = batch.rows - routed - failed] {
            nullKeys_.rows += unnamed;
            diagnosis_.today.missed += unnamed;
            unnamedRows_ += unnamed;
        });
    }

    const OneTable& tableNamed(const Names& names) {
        const std::lock_guard lock(mutex_);
        if (const auto known = tables_.find(names); known != tables_.end())
            return known->second;
        OneTable table;
        try {
            table = sidesFor(bindLookupTable(lookup_->routes->setup, lookup_->routes->targetFor(names)));
            LookupRoutes::checkCount(++boundTables_);
        } catch (const FlowError& error) {
            table.problem = error.what();
        }
        return tables_.emplace(names, std::move(table)).first->second;
    }

    /// False if its keys cannot be listed.
    bool read(OneTable& table) {
        if (!table.lookup)
            return true;
        const Table& rows = *table.lookup->table;
        if (!rows.canScan() || (isApi(rows) && !meter_.allowsAny()))
            return false;
        if (!readTableKeys(*table.lookup, *table.sides, options_.tableRows, run_)) {
            diagnosis_.isComplete = false;
            diagnosis_.notes.push_back(fmt::format("Of {}, only the rows with the incoming keys and about "
                                                   "the first {} were read. Today's matches are "
                                                   "exact, but the rest of it was not searched for causes, "
                                                   "merged keys, duplicates or nearest keys.",
                                                   rows.title(), countOf(options_.tableRows, "row")));
        }
        return true;
    }

    KeySetting settingFor(const OneTable& table) const {
        return {entry_, node_.node(), table.sides->matcher(),
                table.lookup ? table.lookup->columns : node_.node().scopes.at("right")};
    }

    void ask(const OneTable& table) {
        const KeySides& sides = *table.sides;
        if (!lookup_->routes && !table.lookup->keyColumns.empty() && !table.lookup->hasRanges())
            return addAbsent(table, askForKeys(table.lookup, lookup_->policy, sides, settingFor(table),
                                               meter_, run_, diagnosis_));
        const uint64_t rows = sides.probes()->rowsWith(sides.misses());
        diagnosis_.today += {.missed = sides.today().missed - rows, .unchecked = rows};
        diagnosis_.isComplete = false;
        diagnosis_.needsRequests = diagnosis_.needsRequests || table.lookup->table->canScan();
        diagnosis_.notes.push_back(fmt::format("Not checked: {} for {}, whose keys were not listed.",
                                               countOf(rows, "row"), table.lookup->table->title()));
    }

    void explainMisses(const std::vector<const OneTable*>& listed) {
        std::vector<const KeySides*> sides;
        const Forecast elsewhere = diagnosis_.today;
        Duplicates& duplicates = diagnosis_.duplicates.emplace();
        for (const OneTable* table : listed) {
            sides.push_back(table->sides.get());
            diagnosis_.today += table->sides->today();
            table->sides->addDuplicates(duplicates);
        }
        const KeySetting setting = settingFor(*listed.front());
        std::vector<RowList> absent = searchFixes(sides, setting, diagnosis_);
        if (const PlannedNode& node = node_.node();
            findTrait<MatchesKeys>(node)->asSimilar && !lookup_->routes)
            absent.front() = searchSimilarFix(*sides.front(), absent.front(), setting,
                                              similarPolicyOf(node.settings, node.onStream), node_.context(),
                                              run_, diagnosis_);
        for (size_t table = 0; table < listed.size(); ++table)
            addAbsent(*listed[table], absent[table]);

        const bool isAskedByKey = std::ranges::any_of(listed, [](const OneTable* table) {
            return table->lookup && !table->lookup->keyColumns.empty();
        });
        const auto complete = [&](std::optional<Fix>& fix) {
            if (!fix)
                return;
            fix->forecast += elsewhere;
            fix->scansTable = fix->scansTable && isAskedByKey;
        };
        complete(diagnosis_.allFixes);
        for (CauseCount& cause : diagnosis_.causes)
            complete(cause.fix);
    }

    /// For a Lookup that has similar keys already, which no fix of their spelling would help.
    void explainSimilarMisses(const OneTable& table) {
        using Outcome = SimilarTrial::Outcome;
        const KeySides& sides = *table.sides;
        std::vector<size_t> parts(table.lookup->similarParts);
        std::iota(parts.begin(), parts.end(), sides.matcher().equalParts() - parts.size());
        const SimilarTrial trial(sides, parts, *lookup_->similar, node_.context(), run_);
        const Forecast run = trial.forecast();
        diagnosis_.today +=
            {.matched = run.matched, .missed = run.missed, .conflicts = run.conflicts, .pairs = run.pairs};
        sides.addDuplicates(diagnosis_.duplicates.emplace());
        const RowList all = allRows(sides.probes()->size());
        addRowsTo(nullKeys_, *sides.probes(),
                  withoutKeys(trial.keysThat(Outcome::NullKey, all), sides.nullKeys()));
        diagnosis_.causes.push_back(trial.causeOf(trial.keysThat(Outcome::InDoubt, all)));
        addAbsent(table, trial.keysThat(Outcome::Absent, all));
    }

    void addAbsent(const OneTable& table, const RowList& keys) {
        const KeySides& sides = *table.sides;
        RowList outOfRange;
        std::ranges::copy_if(keys, std::back_inserter(outOfRange),
                             [&](uint32_t key) { return sides.isOutOfRange(key); });
        absentRows_ += sides.probes()->rowsWith(keys);
        rowsOutOfRange_ += sides.probes()->rowsWith(outOfRange);
        absent_.push_back(
            {lookup_ && lookup_->routes ? node_.plan().references->redact(table.lookup->table->title()) : "",
             sides.probes(), sides.targets(), sides.matcher().equalParts(), keys, outOfRange,
             sides.distinctTargets()});
    }

    void conclude() {
        std::vector<std::string>& notes = diagnosis_.notes;
        if (!fault_.empty())
            notes.push_back("In a run, this is an error: " + fault_);
        if (unnamedRows_ > 0)
            notes.push_back(fmt::format(
                "In {} the name of the table or of a column is NULL. They count as having no key.",
                countOf(unnamedRows_, "row")));
        if (rowsOutOfRange_ > 0)
            notes.push_back(fmt::format(
                "For {} that count as absent, the table has the equal parts of the key, but no row "
                "that meets the other conditions.",
                countOf(rowsOutOfRange_, "row")));
        diagnosis_.absent = std::make_shared<AbsentKeys>(diagnosis_.keyNames, std::move(absent_));
        CauseCount absent{Cause::Absent, absentRows_};
        diagnosis_.absent->forEach(options_.absentKeys, run_,
                                   [&](const KeyExample& key) { absent.examples.push_back(key); });
        std::vector<CauseCount>& causes = diagnosis_.causes;
        causes.insert(causes.end(), {nullKeys_, absent});
        std::erase_if(causes, [](const CauseCount& cause) { return cause.rows == 0; });
        std::ranges::sort(causes, {}, &CauseCount::cause);
    }

    const StandIn& node_;
    const NodeEntry& entry_;
    const DiagnosisOptions& options_;
    const RequestMeter& meter_;
    const RunContext& run_;
    Diagnosis& diagnosis_;
    const std::shared_ptr<const LookupPlan> lookup_;
    MemoryShare memory_;
    std::vector<size_t> rightFields_;
    std::optional<WiredRows> reference_;

    std::mutex mutex_;
    /// By the names that the rows choose, if they do.
    std::map<Names, OneTable> tables_;
    size_t boundTables_ = 0;

    std::string fault_;
    CauseCount nullKeys_{Cause::NullKey};
    uint64_t unnamedRows_ = 0;
    std::vector<AbsentKeys::Table> absent_;
    uint64_t absentRows_ = 0;
    uint64_t rowsOutOfRange_ = 0;
};

void addNotesOnRun(const StandIn& node, const RunReport& report, Diagnosis& diagnosis) {
    std::vector<std::string>& notes = diagnosis.notes;
    for (size_t index = 0; index < report.nodes.size(); ++index) {
        const PlannedNode& planned = node.plan().nodes[index];
        if (const std::optional<Message>& error = report.nodes[index].firstError)
            notes.push_back(fmt::format("A run would fail at {}: {}", planned.title(), error->whole()));
        if (&planned == &node.node() && report.nodes[index].sampled) {
            diagnosis.isComplete = false;
            notes.push_back(fmt::format("This is a sample of the first {}. The others were not checked.",
                                        countOf(diagnosis.rows, "row")));
        }
    }
    for (const std::string& title : node.passedBy())
        notes.push_back(
            fmt::format("{} was left out to save its requests, since the keys do not depend on it.", title));
    for (std::string& note : notes)
        note = node.plan().references->redact(note);
    notes.erase(std::unique(notes.begin(), notes.end()), notes.end());
}

Diagnosis diagnoseKeys(const FlowDocument& flow, const NodeEntry& entry, const Registry& registry,
                       const Environment& environment, const DiagnosisOptions& options,
                       const RequestMeter& meter) {
    StandIn node(flow, entry.id, registry, environment);
    const std::vector<Problem>& problems = node.plan().problems;
    if (!problems.empty())
        return {std::ranges::any_of(problems, &Problem::invalidFlow) ? RunStatus::Invalid : RunStatus::Failed,
                problems};
    Diagnosis diagnosis;
    const RunReport report = node.run(
        [&](RunContext& run) {
            return std::make_unique<Diagnoser>(node, entry, options, meter, run, diagnosis);
        },
        columnsUsedBy(node),
        {.tuning = options.tuning,
         .tapRows = options.sampleRows.value_or(1),
         .sampleRows = options.sampleRows},
        options.execute);
    if (report.status != RunStatus::Succeeded)
        return {report.status, report.problems};
    addNotesOnRun(node, report, diagnosis);
    return diagnosis;
}

/// A diagnosis usually follows the run whose rows missed, and so finds no new rows in an incremental load.
Diagnosis diagnoseNewOrAllRows(const FlowDocument& flow, const NodeEntry& entry, const Registry& registry,
                               const Environment& environment, const DiagnosisOptions& options,
                               const RequestMeter& meter) {
    Diagnosis ofNew = diagnoseKeys(flow, entry, registry, environment, options, meter);
    if (ofNew.status != RunStatus::Succeeded || ofNew.rows > 0)
        return ofNew;
    FlowDocument whole = flowUpTo(flow, entry.id);
    std::vector<std::string> readers;
    for (NodeEntry& node : whole.nodes) {
        const auto* bookmark = registry.nodeType(node.type).traits.find<BookmarkSetting>();
        if (bookmark && bookmark->elseGivesAll && !node.config[bookmark->key].isNull()) {
            node.config.remove(bookmark->key);
            readers.push_back(inQuotes(node.shownName()));
        }
    }
    if (readers.empty())
        return ofNew;
    Diagnosis ofAll = diagnoseKeys(whole, entry, registry, environment, options, meter);
    ofAll.notes.insert(
        ofAll.notes.begin(),
        fmt::format(
            "No new rows come in, so these are all the rows of {}, with those that earlier runs took.",
            fmt::join(readers, " and ")));
    return ofAll;
}

}

Forecast& Forecast::operator+=(const Forecast& more) {
    for (const auto count : {&Forecast::matched, &Forecast::missed, &Forecast::recovered,
                             &Forecast::changedMatches, &Forecast::lostMatches, &Forecast::mergedKeys,
                             &Forecast::conflicts, &Forecast::pairs, &Forecast::unchecked})
        this->*count += more.*count;
    return *this;
}

const MatchesKeys* matchesKeys(const NodeEntry& node, const Registry& registry) {
    const NodeType* type = registry.findNodeType(node.type);
    const MatchesKeys* matching = type ? type->traits.find<MatchesKeys>() : nullptr;
    return matching && !(matching->hasNoKeys && matching->hasNoKeys(node.config)) ? matching : nullptr;
}

bool lacksKeys(const NodeEntry& node, const Registry& registry) {
    return matchesKeys(node, registry) &&
           (node.config["keys"].isNull() || node.config["keys"] == Json::array());
}

Diagnosis diagnose(const FlowDocument& flow, const std::string& node, const Registry& registry,
                   const Environment& environment, const DiagnosisOptions& options) {
    const NodeEntry& entry = *flow.findNode(node);
    if (!withoutDisabledNodes(flow, registry).findNode(node))
        return {.status = RunStatus::Invalid,
                .problems = {{node, "", "The node is disabled, or behind one that is. Enable that first."}}};
    if (const std::optional<NodeEntry> reader = apiReaderBefore(flow, node, registry);
        reader && options.requests == 0) {
        const std::string message = fmt::format("The diagnosis needs the rows of \"{}\", which would take "
                                                "requests to an API, and it makes none unasked.",
                                                reader->shownName());
        return {.status = RunStatus::Failed,
                .problems = {{reader->id, "", message, false}},
                .needsRequests = true};
    }
    const auto meter = std::make_shared<RequestMeter>(options.requests);
    const Environment metered = meter->metered(environment);
    const auto suggestions = [&] {
        constexpr size_t sampleRows = 2000;
        return suggestKeys(flow, node, registry, metered,
                           {.tuning = options.tuning, .tapRows = sampleRows, .sampleRows = sampleRows},
                           options.execute);
    };
    Diagnosis diagnosis{.hasKeys = false};
    if (lacksKeys(entry, registry))
        diagnosis.suggestions = suggestions();
    // With nothing to suggest, this says what the node lacks.
    if (diagnosis.suggestions.empty())
        diagnosis = diagnoseNewOrAllRows(flow, entry, registry, metered, options, *meter);
    diagnosis.needsRequests = diagnosis.needsRequests || meter->hasRefused();
    const auto hasFix = [](const CauseCount& cause) { return cause.fix.has_value(); };
    if (diagnosis.duplicates && diagnosis.today.matched == 0 && diagnosis.today.missed > 0 &&
        meter->used() == 0 && std::ranges::none_of(diagnosis.causes, hasFix))
        diagnosis.suggestions = suggestions();
    diagnosis.joinsInputs = matchesKeys(entry, registry)->joinsInputs();
    diagnosis.requests = meter->used();
    return diagnosis;
}

}
