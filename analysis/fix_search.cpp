#include "analysis/fix_search.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// For each equal part and each remedy: 0, or one more than the position of the way that is taken.
using Ways = std::vector<std::vector<size_t>>;
/// For each table.
using Witnesses = std::vector<KeySides::Hits>;

/// What a fix must respect about the way in which one part is compared today.
enum class PartKind : uint8_t {
    Text,
    /// An expression around the column would lose its database's rule.
    Caseless,
    /// The other side's cells are text, and an expression around either side would compare spellings.
    GuessedNumber,
    /// The other side has values, so only the row's side can be wrong.
    Number,
    TimeOrBool,
    Bytes,
};

PartKind kindOfPart(const KeyMatcher& matcher, size_t part) {
    const ColumnType& target = matcher.parts()[part].target->type();
    if (target.type == Type::Bytes || matcher.parts()[part].probe->type().type == Type::Bytes)
        return PartKind::Bytes;
    if (matcher.comparedAs(part) == Type::Text)
        return target.collation ? PartKind::Caseless : PartKind::Text;
    if (matcher.comparedAs(part) == Type::Decimal)
        return target.sample.isGuess ? PartKind::GuessedNumber : PartKind::Number;
    return PartKind::TimeOrBool;
}

class FixSearch {
public:
    FixSearch(const std::vector<const KeySides*>& tables, const KeySetting& setting, Diagnosis& diagnosis)
        : tables_(tables), setting_(setting), diagnosis_(diagnosis), matcher_(tables.front()->matcher()) {
        for (size_t part = 0; part < matcher_.equalParts(); ++part)
            kinds_.push_back(kindOfPart(matcher_, part));
        for (const KeySides* table : tables)
            open_.push_back(table->misses());
        together_ = widest({});
    }

    std::vector<RowList> run() {
        std::vector<Cause> order = simplestFirst();
        // There every fix has LOWER in it, and would take the rows that LOWER alone recovers.
        if (std::ranges::count(kinds_, PartKind::Caseless) > 0)
            std::swap(order[0], order[1]);
        for (const Cause cause : order)
            explain(cause, widest({cause}));
        explain(Cause::Combined, widest(order));
        offerAllAtOnce();
        return open_;
    }

private:
    Ways widest(const std::vector<Cause>& causes) const {
        Ways ways(kinds_.size(), std::vector<size_t>(remedies().size()));
        for (size_t part = 0; part < kinds_.size(); ++part) {
            for (const Cause cause : causes) {
                const size_t count = remedies()[positionOfRemedy(cause)].ways.size();
                // The space between a date and its time must stay.
                if (kinds_[part] == PartKind::TimeOrBool)
                    ways[part][positionOfRemedy(cause)] = cause == Cause::Whitespace ? count - 1 : 0;
                else if (kinds_[part] != PartKind::Bytes)
                    ways[part][positionOfRemedy(cause)] = count;
            }
        }
        return ways;
    }

    static FixSteps stepsOf(const std::vector<size_t>& ways) {
        FixSteps steps;
        for (size_t remedy = 0; remedy < ways.size(); ++remedy) {
            if (ways[remedy] > 0)
                steps.push_back(remedies()[remedy].ways[ways[remedy] - 1]);
        }
        return steps;
    }

    /// `isFinal` leaves out the steps that change no value, and adds those that keep today's matches.
    KeyFix fixOf(const Ways& ways, bool isFinal) const {
        KeyFix fix;
        for (size_t part = 0; part < kinds_.size(); ++part)
            fix.push_back(stepsOf(ways[part]).empty() ? PartFix() : fixOfPart(part, ways[part], isFinal));
        return fix;
    }

    PartFix fixOfPart(size_t part, std::vector<size_t> ways, bool isFinal) const {
        const auto atLeast = [&](Cause cause) {
            ways[positionOfRemedy(cause)] += ways[positionOfRemedy(cause)] == 0 ? 1 : 0;
        };
        const auto telling = [&](bool ofTarget) {
            return isFinal ? stepsThatTell(part, ofTarget, stepsOf(ways)) : stepsOf(ways);
        };
        const PartKind kind = kinds_[part];
        if (kind == PartKind::GuessedNumber && isFinal) {
            atLeast(Cause::Whitespace);
            atLeast(Cause::NumberForm);
        }
        const bool hasValues = kind == PartKind::Number || kind == PartKind::TimeOrBool;
        FixSteps target = hasValues ? FixSteps() : telling(true);
        if (kind == PartKind::Caseless && !target.empty() && ways[positionOfRemedy(Cause::Case)] == 0) {
            atLeast(Cause::Case);
            target = telling(true);
        }
        FixSteps probe = telling(false);
        // As text, the row's time would be compared with a guessed column by its spelling.
        if (const KeyPart& own = matcher_.parts()[part];
            kind == PartKind::TimeOrBool && own.target->type().sample.isGuess && !probe.empty()) {
            const Type type = own.target->type().type;
            probe.push_back(
                fmt::format("TRY_CAST({{}} AS {})", typeName(type == Type::Date ? Type::Timestamp : type)));
        }
        return {probe, target};
    }

    FixSteps stepsThatTell(size_t part, bool ofTarget, const FixSteps& steps) const {
        const auto [known, isNew] = telling_.try_emplace({part, ofTarget, steps});
        if (!isNew)
            return known->second;
        std::vector<bool> tells(steps.size());
        for (const KeySides* table : tables_) {
            const std::vector<bool> own = table->stepsThatTell(part, ofTarget, steps);
            std::transform(tells.begin(), tells.end(), own.begin(), tells.begin(), std::logical_or());
        }
        for (const size_t step : markedIn(tells))
            known->second.push_back(steps[step]);
        return known->second;
    }

    /// Whether these ways too recover all of the witnesses.
    bool suffices(const Ways& ways, const Witnesses& witnesses) const {
        const KeyFix fix = fixOf(ways, false);
        for (size_t table = 0; table < tables_.size(); ++table) {
            const KeySides::Hits& hits = witnesses[table];
            const auto allMatch = [&](Rows probes, Rows targets) {
                return tables_[table]->recover(fix, probes, targets).probes.size() == probes.size();
            };
            // A few keys refute most ways. Where each row is some key's first match, they need few rows.
            constexpr size_t few = 1000;
            if (hits.probes.size() > few * 4 && hits.firstsAreAll &&
                !allMatch(Rows(hits.probes).first(few), Rows(hits.matches).first(few)))
                return false;
            if (!allMatch(hits.probes, hits.targets))
                return false;
        }
        return true;
    }

    /// Leaves out each step that the witnesses do not need, and takes the gentlest way for the others.
    void narrow(Ways& ways, const Witnesses& witnesses) const {
        const auto inUse = [&] {
            size_t count = 0;
            for (const std::vector<size_t>& part : ways)
                count += part.size() - std::ranges::count(part, 0);
            return count;
        };
        for (std::vector<size_t>& part : ways) {
            for (size_t remedy = part.size(); remedy-- > 0 && inUse() > 1;) {
                if (const size_t way = std::exchange(part[remedy], 0); way > 0 && !suffices(ways, witnesses))
                    part[remedy] = way;
            }
        }
        for (size_t part = 0; part < ways.size(); ++part) {
            for (size_t remedy = 0; remedy < remedies().size(); ++remedy) {
                size_t& way = ways[part][remedy];
                const size_t widest = way;
                for (const size_t gentler : gentlerWays(part, remedy, widest)) {
                    if (way = gentler; suffices(ways, witnesses))
                        break;
                    way = widest;
                }
            }
        }
    }

    /// A table that is all in capitals can stay as it is, and keep its index, with UPPER.
    std::vector<size_t> gentlerWays(size_t part, size_t remedy, size_t widest) const {
        std::vector<size_t> ways;
        for (size_t way = 1; way < widest; ++way)
            ways.push_back(way);
        const auto leavesTable = [&](size_t way) {
            return stepsThatTell(part, true, {remedies()[remedy].ways[way - 1]}).empty();
        };
        if (remedies()[remedy].cause == Cause::Case && ways.size() > 1 && !leavesTable(1) && leavesTable(2))
            std::swap(ways[0], ways[1]);
        return ways;
    }

    /// Seeing that steps change nothing is much cheaper than matching with them. Takes such steps off the
    /// table's side.
    bool mayRecover(Cause cause, KeyFix& fix) {
        if (std::ranges::all_of(open_, &RowList::empty))
            return false;
        if (!tables_.front()->takesShortCuts())
            return true;
        // Steps that change nothing by themselves change nothing together.
        if (cause == Cause::Combined)
            return hasChangedAny_;
        bool changes = false;
        for (size_t part = 0; part < fix.size(); ++part) {
            if (stepsThatTell(part, true, fix[part].target).empty() && kinds_[part] == PartKind::Text)
                fix[part].target.clear();
            changes = changes || !stepsThatTell(part, true, fix[part].target).empty();
            for (size_t table = 0; table < tables_.size(); ++table)
                changes = changes || tables_[table]->changesAny(open_[table], part, fix[part].probe);
        }
        hasChangedAny_ = hasChangedAny_ || changes;
        return changes;
    }

    void explain(Cause cause, Ways ways) {
        KeyFix wide = fixOf(ways, false);
        if (!mayRecover(cause, wide))
            return;
        Witnesses witnesses;
        for (size_t table = 0; table < tables_.size(); ++table)
            witnesses.push_back(tables_[table]->recover(wide, open_[table], tables_[table]->allTargets()));
        if (std::ranges::all_of(witnesses, [](const KeySides::Hits& hits) { return hits.probes.empty(); }))
            return;
        narrow(ways, witnesses);
        if (cause == Cause::Combined)
            takeOverWays(ways);

        const KeyFix fix = fixOf(ways, true);
        CauseCount count{cause};
        Forecast forecast;
        for (size_t table = 0; table < tables_.size(); ++table) {
            const KeySides& sides = *tables_[table];
            const KeySides::Hits& hits = witnesses[table];
            RowList keys = hits.probes;
            forecast += sides.forecast(fix, keys);
            const KeyFix narrowed = fixOf(ways, false);
            const RowList shown = sides.probes()->mostFrequent(keys, mostExamples);
            const KeySides::Hits examples = sides.recover(narrowed, shown, hits.targets);
            addRowsTo(count, *sides.probes(), keys, [&](uint32_t key) {
                const auto place = std::ranges::find(examples.probes, key) - examples.probes.begin();
                return sides.targets()->cellsAt(examples.matches.at(place));
            });
            open_[table] = withoutKeys(open_[table], keys);
        }
        if (count.rows == 0)
            return;
        count.fix = setting_.apply(fix, forecast);
        if (!count.fix)
            diagnosis_.notes.emplace_back(
                "A fix needs a change to an expression that has \"evaluateOnServer\". Write that one in the "
                "database's own SQL.");
        for (size_t part = 0; part < ways.size(); ++part) {
            for (size_t remedy = 0; remedy < remedies().size(); ++remedy) {
                const Cause own = remedies()[remedy].cause;
                if (cause == Cause::Combined && ways[part][remedy] > 0 &&
                    std::ranges::count(count.parts, own) == 0)
                    count.parts.push_back(own);
                if (count.fix)
                    addWay(together_[part][remedy], ways[part][remedy], own);
            }
        }
        std::ranges::sort(count.parts);
        fixes_.push_back(fix);
        diagnosis_.causes.push_back(std::move(count));
    }

    /// A combined fix should do no less than those of its parts.
    void takeOverWays(Ways& ways) const {
        for (size_t part = 0; part < ways.size(); ++part) {
            for (size_t remedy = 0; remedy < remedies().size(); ++remedy) {
                if (ways[part][remedy] > 0)
                    addWay(ways[part][remedy], together_[part][remedy], remedies()[remedy].cause);
            }
        }
    }

    static void addWay(size_t& chosen, size_t way, Cause cause) {
        // LOWER and UPPER do not contain each other.
        const bool clash = cause == Cause::Case && chosen > 0 && way > 0 && chosen != way;
        chosen = clash ? remedies()[positionOfRemedy(cause)].ways.size() : std::max(chosen, way);
    }

    void offerAllAtOnce() {
        if (fixes_.size() < 2)
            return;
        const KeyFix fix = fixOf(together_, true);
        if (std::ranges::count(fixes_, fix) > 0)
            return;
        Forecast forecast;
        for (const KeySides* table : tables_) {
            RowList none;
            forecast += table->forecast(fix, none);
        }
        const auto doesAsMuch = [&](const CauseCount& cause) {
            return cause.fix && cause.fix->forecast.matched >= forecast.matched;
        };
        if (forecast.recovered > 0 && std::ranges::none_of(diagnosis_.causes, doesAsMuch))
            diagnosis_.allFixes = setting_.apply(fix, forecast);
    }

    const std::vector<const KeySides*>& tables_;
    const KeySetting& setting_;
    Diagnosis& diagnosis_;
    const KeyMatcher& matcher_;
    std::vector<PartKind> kinds_;
    /// For each table, the misses that have no cause yet.
    std::vector<RowList> open_;
    std::vector<KeyFix> fixes_;
    Ways together_;
    bool hasChangedAny_ = false;
    mutable std::map<std::tuple<size_t, bool, FixSteps>, FixSteps> telling_;
};

}

std::vector<RowList> searchFixes(const std::vector<const KeySides*>& tables, const KeySetting& setting,
                                 Diagnosis& diagnosis) {
    return FixSearch(tables, setting, diagnosis).run();
}

void addRowsTo(CauseCount& cause, const CountedKeys& probes, const RowList& keys,
               const std::function<KeyCells(uint32_t)>& matchOf) {
    cause.rows += probes.rowsWith(keys);
    for (const uint32_t key : probes.mostFrequent(keys, mostExamples))
        cause.examples.push_back(
            {probes.cellsAt(key), probes.counts[key], matchOf ? matchOf(key) : KeyCells()});
    std::stable_sort(cause.examples.begin(), cause.examples.end(),
                     [](const KeyExample& a, const KeyExample& b) { return a.rows > b.rows; });
    cause.examples.resize(std::min(cause.examples.size(), mostExamples));
}

RowList withoutKeys(const RowList& keys, const RowList& removed) {
    RowList rest;
    std::ranges::set_difference(keys, removed, std::back_inserter(rest));
    return rest;
}

}
