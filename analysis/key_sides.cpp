#include "analysis/key_sides.h"

#include "analysis/range_check.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <map>
#include <set>

namespace rowflow {
namespace {

/// Roughly what the lists and indexes take for each key, while a fix is being tried.
constexpr size_t bytesPerKey = 100;

std::vector<ExpressionPtr> sideOf(const KeyMatcher& matcher, ExpressionPtr KeyPart::*side) {
    std::vector<ExpressionPtr> expressions;
    expressions.reserve(matcher.parts().size());
    for (const KeyPart& part : matcher.parts())
        expressions.push_back(part.*side);
    return expressions;
}

bool hasRanges(const KeyMatcher& matcher) {
    return matcher.equalParts() < matcher.parts().size();
}

std::string firstMessage(const RowErrors& errors) {
    return errors.empty() ? "" : errors.inRowOrder().front().message;
}

inline bool keepsCell(const Column& before, const Column& after, size_t row) {
    const std::string_view a = before.texts()[row];
    const std::string_view b = after.texts()[row];
    return before.isNull(row) || (a.size() == b.size() && (a.data() == b.data() || a == b));
}

bool haveSameCells(const Column& before, const Column& after) {
    for (size_t row = 0; row < before.size(); ++row) {
        if (!keepsCell(before, after, row))
            return false;
    }
    return true;
}

}

KeySides::KeySides(KeyMatcher matcher, Conflict conflict, const ExpressionContext& context,
                   const RunContext& run, MemoryShare& memory)
    : own_(std::move(matcher)), conflict_(conflict), context_(context), run_(run), memory_(memory),
      probes_(std::make_shared<CountedKeys>(sideOf(own_, &KeyPart::probe))),
      targets_(std::make_shared<StoredKeys>(sideOf(own_, &KeyPart::target))) {}

void KeySides::keep(size_t bytes) {
    if (!memory_.add(bytes) || std::max(probes_->size(), targets_->size()) > noRow / 2)
        throw RunError("the keys of its two sides do not fit in the memory limit, and a diagnosis needs them "
                       "all at once. Raise the limit, or diagnose a sample of the rows.");
}

Completion KeySides::addProbes(const Batch& rows, RowErrors& errors) {
    PackedRows packed = probes_->evaluate(rows, errors);
    auto bytes = makeColumn({Type::Bytes}, rows.rows);
    for (size_t row = 0; row < rows.rows; ++row)
        bytes->texts()[row] = packed.row(row);
    for (const uint32_t row : errors.rows())
        bytes->setNull(row);
    return [this, prints = printsOf(hashedKeys(bytes)), packed = std::move(packed)] {
        const RowList keys = probeIndex_.add(prints);
        std::vector<uint64_t>& counts = probes_->counts;
        counts.resize(probeIndex_.size());
        RowList fresh;
        for (uint32_t row = 0; row < keys.size(); ++row) {
            if (keys[row] != noRow && counts[keys[row]]++ == 0)
                fresh.push_back(row);
        }
        keep(probes_->append(packed, fresh) + fresh.size() * bytesPerKey);
    };
}

Completion KeySides::addTargets(const Batch& rows, std::span<const size_t> fields, RowErrors& errors) {
    PackedRows packed = targets_->evaluate(rows, errors);
    RowList kept = otherRows(errors.rows(), rows.rows);
    const PackedRows cells = packRows(withColumns(rows, fields).columns, rows.rows);
    std::vector<uint64_t> variants(kept.size());
    std::ranges::transform(kept, variants.begin(), [&](uint32_t row) { return hashKey(cells.row(row)); });
    return [this, packed = std::move(packed), kept = std::move(kept), variants = std::move(variants)] {
        variants_.insert(variants_.end(), variants.begin(), variants.end());
        keep(targets_->append(packed, kept) + kept.size() * bytesPerKey);
    };
}

KeyMatcher KeySides::matcherWith(const KeyFix& fix) const {
    return matcherOver(*probes_, *targets_, own_, fix, context_);
}

void KeySides::match(bool isRepeat) {
    isRepeat_ = isRepeat;
    probeIndex_ = KeyIndex();
    allProbes_ = allRows(probes_->size());
    allTargets_ = allRows(targets_->size());
    const KeyMatcher matcher = matcherWith({});
    NumberSpellings spellings;
    base_ = group(matcher.withEqualPartsOnly(), spellings, fault_);
    checkSpellings(matcher.withEqualPartsOnly(), spellings);
    outcomes_ = find(matcher, base_, allProbes_, today_, fault_);
    for (const uint32_t probe : allProbes_) {
        if (outcomes_[probe] == Failed)
            failedRows_ += probes_->counts[probe];
        else if (outcomes_[probe] > Failed)
            (outcomes_[probe] == NullKey ? nullKeys_ : misses_).push_back(probe);
    }
}

KeySides::Grouping KeySides::group(const KeyMatcher& matcher, NumberSpellings& spellings,
                                   std::string& fault) const {
    Grouping result{KeyIndex(targets_->size())};
    result.groups.reserve(targets_->size());
    result.groupOfRow.reserve(targets_->size());
    const RowList& today = base_.groupOfRow;
    targets_->forEachStretch(allTargets_, run_, [&](size_t first, const Batch& rows) -> Completion {
        RowErrors errors;
        std::vector<KeyPrint> prints = printsOf(matcher.targetKeys(rows, errors, spellings));
        return [&, first, prints = std::move(prints), message = firstMessage(errors)] {
            if (fault.empty())
                fault = message;
            auto row = static_cast<uint32_t>(first);
            for (const uint32_t number : result.index.add(prints)) {
                result.groupOfRow.push_back(number);
                if (number == result.groups.size()) {
                    result.groups.push_back({row, 1, false, false});
                } else if (number != noRow) {
                    Group& group = result.groups[number];
                    ++group.rows;
                    group.disagrees = group.disagrees || variants_[row] != variants_[group.firstRow];
                    group.merges = group.merges || (!today.empty() && today[row] != today[group.firstRow]);
                    result.hasRepeats = true;
                }
                ++row;
            }
        };
    });
    return result;
}

/// Keys are counted by value here, so this finds the spellings for which a run would stop.
void KeySides::checkSpellings(const KeyMatcher& matcher, NumberSpellings& spellings) {
    std::map<uint32_t, std::set<std::string>> ofGroups;
    if (spellings.hasSpelledKeys()) {
        targets_->forEachStretch(allTargets_, run_, [&](size_t first, const Batch& rows) -> Completion {
            RowErrors errors;
            return [&, first, keys = matcher.targetKeys(rows, errors, spellings).bytes] {
                for (size_t row = 0; row < keys->size(); ++row) {
                    const uint32_t group = base_.groupOfRow[first + row];
                    const std::string_view own = spellingsIn(keys->texts()[row]);
                    if (group != noRow && (!own.empty() || base_.groups[group].rows > 1))
                        ofGroups[group].emplace(own);
                }
            };
        });
    }
    for (const auto& group : ofGroups) {
        for (const std::string& other : group.second)
            spellings.compare(*group.second.begin(), other);
    }
    if (const std::optional<SpellingClash>& clash = spellings.clash())
        fault_ = matcher.describe(*clash);
    if (std::ranges::none_of(matcher.parts(),
                             [](const KeyPart& part) { return mayHoldCodes(part.target->type()); }))
        return;
    probes_->forEachStretch(allProbes_, run_, [&](size_t, const Batch& rows) -> Completion {
        RowErrors errors;
        const Keys keys = matcher.probeKeys(rows, errors);
        const RowList groups =
            keys.spellings || !ofGroups.empty() ? base_.index.find(printsOf(keys)) : RowList();
        std::optional<std::string> doubt;
        for (size_t row = 0; row < groups.size() && !doubt; ++row) {
            if (const auto found = ofGroups.find(groups[row]); groups[row] != noRow)
                doubt =
                    matcher.whyNoMatch(spellingsIn(keys.bytes->texts()[row]),
                                       found == ofGroups.end() ? std::string_view() : *found->second.begin());
        }
        return [this, doubt] {
            if (doubt && fault_.empty())
                fault_ = *doubt;
        };
    });
}

RowList KeySides::find(const KeyMatcher& matcher, const Grouping& grouping, Rows probes, Forecast& counts,
                       std::string& fault) const {
    static_assert(Absent == noRow);
    RowList outcomes = outcomes_;
    outcomes.resize(probes_->size());
    probes_->forEachStretch(probes, run_, [&](size_t first, const Batch& rows) -> Completion {
        RowErrors errors;
        const Keys keys = matcher.probeKeys(rows, errors);
        const RowList found = grouping.index.find(printsOf(matcher.equalPartsOf(keys)));
        for (size_t row = 0; row < rows.rows; ++row)
            outcomes[probes[first + row]] = !keys.bytes->isNull(row) ? found[row]
                                            : errors.has(row)        ? uint32_t{Failed}
                                                                     : uint32_t{NullKey};
        return [&fault, message = firstMessage(errors)] {
            if (fault.empty())
                fault = message;
        };
    });

    std::vector<RangeVerdict> verdicts;
    if (hasRanges(matcher)) {
        const auto variantOf = [this](uint32_t row) {
            return static_cast<int64_t>(conflict_ == Conflict::WhenSeveral     ? row
                                        : conflict_ == Conflict::WhenDifferent ? variants_[row]
                                                                               : 0);
        };
        verdicts =
            checkRanges(matcher, *probes_, allProbes_, *targets_, allTargets_, variantOf, context_, run_);
    }
    for (const uint32_t probe : allProbes_) {
        const uint64_t rows = probes_->counts[probe];
        uint32_t& outcome = outcomes[probe];
        if (outcome < Failed && !verdicts.empty() && !verdicts[probe].matches)
            outcome = OutOfRange;
        if (outcome >= Failed) {
            counts.missed += outcome == Failed ? 0 : rows;
            continue;
        }
        const Group group = grouping.hasRepeats ? grouping.groups[outcome] : Group{0, 1, false, false};
        const bool conflicts = !verdicts.empty() ? !verdicts[probe].tag
                               : conflict_ == Conflict::WhenSeveral
                                   ? group.rows > 1
                                   : conflict_ != Conflict::Never && group.disagrees;
        counts.matched += rows;
        counts.pairs += verdicts.empty() ? rows * group.rows : rows;
        counts.conflicts += conflicts ? rows : 0;
    }
    return outcomes;
}

RowList KeySides::distinctTargets() const {
    RowList rows(base_.groups.size());
    std::ranges::transform(base_.groups, rows.begin(), &Group::firstRow);
    return rows;
}

void KeySides::addDuplicates(Duplicates& duplicates) const {
    // With other conditions, rows are meant to share the equal parts.
    if (!base_.hasRepeats || hasRanges(own_))
        return;
    std::vector<Group> repeated;
    for (const Group& group : base_.groups) {
        if (group.rows == 1 || isRepeat_)
            continue;
        repeated.push_back(group);
        duplicates.rows += group.rows;
        duplicates.disagreeing += group.disagrees ? 1 : 0;
    }
    duplicates.keys += repeated.size();
    for (const uint32_t probe : allProbes_) {
        if (const uint32_t outcome = outcomes_[probe]; outcome < Failed && base_.groups[outcome].rows > 1) {
            duplicates.incomingRows += probes_->counts[probe];
            duplicates.joinedRows += probes_->counts[probe] * base_.groups[outcome].rows;
        }
    }
    const auto shown = repeated.begin() + static_cast<ptrdiff_t>(std::min(mostExamples, repeated.size()));
    std::partial_sort(repeated.begin(), shown, repeated.end(), [](const Group& a, const Group& b) {
        return std::tie(b.disagrees, b.rows, a.firstRow) < std::tie(a.disagrees, a.rows, b.firstRow);
    });
    for (auto group = repeated.begin(); group != shown && duplicates.examples.size() < mostExamples; ++group)
        duplicates.examples.push_back({targets_->cellsAt(group->firstRow), group->rows, group->disagrees});
}

bool KeySides::keepsTableKeys(const KeyFix& fix, const KeyMatcher& fixed) const {
    bool keeps = !changesTarget(fix);
    for (size_t part = 0; part < fix.size(); ++part)
        keeps = keeps && fixed.comparedAs(part) == own_.comparedAs(part);
    return keeps;
}

KeySides::Hits KeySides::recoverByTodaysKeys(const KeyMatcher& fixed, Rows probes) const {
    Hits hits;
    probes_->forEachStretch(probes, run_, [&](size_t first, const Batch& rows) -> Completion {
        RowErrors errors;
        return [&, first, groups = base_.index.find(printsOf(fixed.probeKeys(rows, errors)))] {
            for (size_t row = 0; row < groups.size(); ++row) {
                if (groups[row] == noRow)
                    continue;
                hits.probes.push_back(probes[first + row]);
                hits.matches.push_back(base_.groups[groups[row]].firstRow);
            }
        };
    });
    hits.targets = hits.matches;
    return hits;
}

KeySides::Hits KeySides::recover(const KeyFix& fix, Rows probes, Rows targets) const {
    Hits hits;
    if (probes.empty())
        return hits;
    const KeyMatcher matcher = matcherWith(fix);
    if (takesShortCuts() && targets.data() == allTargets_.data() && !hasRanges(matcher) &&
        keepsTableKeys(fix, matcher))
        return recoverByTodaysKeys(matcher, probes);
    const KeyMatcher equal = matcher.withEqualPartsOnly();
    // The misses are usually the smaller side, so they are indexed and the table streams past them.
    KeyIndex index(probes.size() * 2);
    RowList keyOfProbe;
    probes_->forEachStretch(probes, run_, [&](size_t, const Batch& rows) -> Completion {
        RowErrors errors;
        return [&, prints = printsOf(equal.probeKeys(rows, errors))] {
            const RowList keys = index.add(prints);
            keyOfProbe.insert(keyOfProbe.end(), keys.begin(), keys.end());
        };
    });
    RowList firstMatch(index.size(), noRow);
    targets_->forEachStretch(targets, run_, [&](size_t first, const Batch& rows) -> Completion {
        RowErrors errors;
        NumberSpellings unchecked;
        return [&, first, keys = index.find(printsOf(equal.targetKeys(rows, errors, unchecked)))] {
            for (size_t row = 0; row < keys.size(); ++row) {
                if (keys[row] == noRow)
                    continue;
                hits.targets.push_back(targets[first + row]);
                hits.firstsAreAll = hits.firstsAreAll && firstMatch[keys[row]] == noRow;
                firstMatch[keys[row]] = std::min(firstMatch[keys[row]], targets[first + row]);
            }
        };
    });

    std::vector<RangeVerdict> verdicts;
    if (hasRanges(matcher))
        verdicts = checkRanges(
            matcher, *probes_, probes, *targets_, hits.targets, [](uint32_t) { return 0; }, context_, run_);
    for (size_t place = 0; place < probes.size(); ++place) {
        const uint32_t key = keyOfProbe[place];
        if (key != noRow && firstMatch[key] != noRow && (verdicts.empty() || verdicts[place].matches)) {
            hits.probes.push_back(probes[place]);
            hits.matches.push_back(firstMatch[key]);
        }
    }
    return hits;
}

uint64_t KeySides::mergedKeys(const Grouping& grouping) const {
    std::vector<bool> merged(base_.groups.size());
    for (const uint32_t row : allTargets_) {
        const uint32_t number = grouping.groupOfRow[row];
        if (number != noRow && grouping.groups[number].merges && base_.groupOfRow[row] != noRow)
            merged[base_.groupOfRow[row]] = true;
    }
    return std::count(merged.begin(), merged.end(), true);
}

RowList KeySides::probesChangedBy(const KeyFix& fix, const KeyMatcher& fixed) const {
    for (size_t part = 0; part < fix.size(); ++part) {
        const ColumnType& type = probes_->schema()[part].type;
        if (!fix[part].probe.empty() &&
            (type.type != Type::Text || fixed.parts()[part].probe->type() != type))
            return allProbes_;
    }
    RowList changed;
    probes_->forEachStretch(allProbes_, run_, [&](size_t first, const Batch& rows) -> Completion {
        RowList own;
        for (size_t part = 0; part < fix.size(); ++part) {
            if (fix[part].probe.empty())
                continue;
            RowErrors errors;
            const ColumnPtr after = fixed.parts()[part].probe->evaluate(rows, errors);
            for (size_t row = 0; row < rows.rows; ++row) {
                if (after->isNull(row) || !keepsCell(*rows.columns[part], *after, row))
                    own.push_back(static_cast<uint32_t>(first + row));
            }
        }
        std::ranges::sort(own);
        own.erase(std::unique(own.begin(), own.end()), own.end());
        return [&changed, own = std::move(own)] { changed.insert(changed.end(), own.begin(), own.end()); };
    });
    return changed;
}

Forecast KeySides::forecast(const KeyFix& fix, RowList& expected) const {
    const KeyMatcher matcher = matcherWith(fix);
    bool keepsGroups = takesShortCuts() && keepsTableKeys(fix, matcher);
    NumberSpellings unchecked;
    std::string fault;
    const Grouping regrouped =
        keepsGroups ? Grouping() : group(matcher.withEqualPartsOnly(), unchecked, fault);
    const Grouping& grouping = keepsGroups ? base_ : regrouped;
    const RowList tried = keepsGroups && !hasRanges(matcher) ? probesChangedBy(fix, matcher) : allProbes_;
    keepsGroups = keepsGroups || grouping.groupOfRow == base_.groupOfRow;

    Forecast result;
    const RowList outcomes = find(matcher, grouping, tried, result, fault);
    result.mergedKeys = keepsGroups || isRepeat_ ? 0 : mergedKeys(grouping);
    std::vector<RangeVerdict> verdicts;
    if (hasRanges(matcher) && !keepsGroups)
        verdicts = checkRanges(
            matcher, *probes_, allProbes_, *targets_, allTargets_,
            [this](uint32_t row) { return base_.groupOfRow[row]; }, context_, run_);
    const auto hasSameMatches = [&](uint32_t probe, uint32_t was, uint32_t is) {
        if (keepsGroups)
            return was == is;
        if (!verdicts.empty())
            return verdicts[probe].tag == int64_t{was};
        const Group& now = grouping.groups[is];
        const Group& before = base_.groups[was];
        return !now.merges && now.firstRow == before.firstRow && now.rows == before.rows;
    };
    for (const uint32_t probe : allProbes_) {
        const uint64_t rows = probes_->counts[probe];
        const uint32_t was = outcomes_[probe];
        const uint32_t is = outcomes[probe];
        if (was >= Failed) {
            result.recovered += was != Failed && is < Failed ? rows : 0;
        } else if (is >= Failed || !hasSameMatches(probe, was, is)) {
            result.changedMatches += rows;
            result.lostMatches += is >= Failed ? rows : 0;
        }
    }
    std::erase_if(expected, [&](uint32_t probe) { return outcomes[probe] >= Failed; });
    return result;
}

std::vector<bool> KeySides::stepsThatTell(size_t part, bool ofTarget, const FixSteps& steps) const {
    return ofTarget ? stepsThatTell(*targets_, allTargets_, part, steps)
                    : stepsThatTell(*probes_, allProbes_, part, steps);
}

bool KeySides::changesAny(Rows probes, size_t part, const FixSteps& steps) const {
    return !markedIn(stepsThatTell(*probes_, probes, part, steps)).empty();
}

std::vector<bool> KeySides::stepsThatTell(const StoredKeys& side, Rows rows, size_t part,
                                          const FixSteps& steps) const {
    std::vector<ExpressionPtr> compiled;
    for (const std::string& step : steps)
        compiled.push_back(compileExpression(wrapped("cell", {step}), {{"cell"}}, context_, Type::Text));
    std::vector<std::atomic<bool>> tells(steps.size());
    std::atomic<bool> allTell = steps.empty();
    const auto tryOn = [&](size_t, const Batch& values) {
        ColumnPtr cells = asText(values.columns[part]);
        for (size_t step = 0; step < steps.size(); ++step) {
            RowErrors errors;
            const ColumnPtr changed = compiled[step]->evaluate({{cells}, values.rows}, errors);
            if (!tells[step] && !haveSameCells(*cells, *changed))
                tells[step] = true;
            cells = changed;
        }
        if (std::ranges::all_of(tells, [](const std::atomic<bool>& one) { return one.load(); }))
            allTell = true;
        return Completion();
    };
    side.forEachStretch(rows, run_, tryOn, &allTell);
    return {tells.begin(), tells.end()};
}

}
