#include "nodes/enrich/lookup/match_table.h"

#include "algorithms/ranges/as_of_index.h"
#include "algorithms/ranges/range_tree.h"
#include "expressions/functions/like_pattern.h"
#include "runtime/scheduler/in_order.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>

namespace rowflow {
namespace {

using Rule = MatchChooser::Rule;

/// Roughly what ranking takes for a while, beside the rows themselves.
uint64_t memoryToRank(std::span<const std::string_view> rows) {
    constexpr uint64_t bytesOfRow = 160;
    uint64_t bytes = rows.size() * bytesOfRow;
    for (const std::string_view row : rows)
        bytes += row.size();
    return bytes;
}

bool isZoned(const KeyPart& part) {
    return part.target->type().type == Type::Instant || part.probe->type().type == Type::Instant;
}

/// The canonical texts of one part of whole keys. The column does not hold their memory.
ColumnPtr partOfKeys(const KeyMatcher& matcher, size_t part, std::span<const std::string_view> keys,
                     const bool* nulls = nullptr) {
    auto texts = makeColumn({Type::Text}, keys.size());
    for (size_t row = 0; row < keys.size(); ++row) {
        if (nulls && nulls[row])
            texts->setNull(row);
        else
            texts->texts()[row] = keyPart(keys[row], part, matcher.parts().size());
    }
    return texts;
}

OrderedKeys orderedPart(const KeyMatcher& matcher, size_t part, const Column& canonical) {
    return {canonical, matcher.comparedAs(part), isZoned(matcher.parts()[part])};
}

}

/// The rows of some keys, known by their places in the ranking.
struct MatchTable::Partition {
    MatchChooser::Ranking ranking;
    /// With ranges, one of these.
    std::optional<AsOfIndex> asOf;
    std::optional<RangeTree> tree;
    /// For each LIKE, what its pattern is held against.
    std::vector<ColumnPtr> texts;
    /// Without ranges: `MatchChooser::leadersOf` each group, by its first place.
    boost::unordered_flat_map<uint32_t, RowList> leaders;
};

/// The rows that share the equal parts of a key. It takes the place of their cells in the RowTable,
/// where the steps of an AsOfIndex may follow it.
struct MatchTable::Group {
    const Partition* partition;
    uint32_t begin;
    uint32_t end;

    static Group of(StoredRow row) {
        Group group{};
        std::memcpy(&group, row.cells().data(), sizeof group);
        return group;
    }
};

/// Keys, taken apart.
struct MatchTable::Probes {
    Keys equal;
    std::vector<OrderedKeys> bounds;
    std::vector<ColumnPtr> patterns;
};

MatchTable::MatchTable(const LookupTable& lookup, const RunContext& run, LookupMemoryPtr memory)
    : lookup_(lookup), run_(run), memory_(std::move(memory)),
      rows_(std::make_shared<RowTable>(lookup.equalMatcher, run.memory.size())) {
    const std::vector<KeyPart>& parts = lookup.matcher.parts();
    for (size_t part = lookup.matcher.equalParts(); part < parts.size(); ++part)
        (parts[part].op == KeyOperator::Like ? likeParts_ : orderedParts_).push_back(part);
    isAsOf_ = run.tuning.rewrites && lookup.chooser.rule() == Rule::First && likeParts_.empty() &&
              orderedParts_.size() == 1 && parts.back().op != KeyOperator::NotEqual;
}

MatchTable::MatchTable(const LookupTable& lookup, const RunContext& run, std::shared_ptr<RowTable> slice)
    : MatchTable(lookup, run) {
    rows_ = std::move(slice);
    isSlice_ = true;
    buildPartitions(run.tuning.threads);
}

MatchTable::~MatchTable() = default;

void MatchTable::take(uint64_t bytes) const {
    if (memory_)
        memory_->take(bytes);
}

void MatchTable::release(uint64_t bytes) const {
    if (memory_)
        memory_->release(bytes);
}

RowTable::Chunk MatchTable::pack(const Batch& candidates) {
    Batch rows = inTableLayout(*lookup_.table, candidates, lookup_.columnsRead);
    // The table has no `error` port, and skipping a row of it could turn a match into a miss.
    RowErrors errors;
    const auto failOnErrors = [&] {
        if (errors.empty())
            return;
        // An earlier row may fail at a later step.
        if (const size_t half = candidates.rows / 2; half > 0) {
            pack(slice(candidates, 0, half));
            pack(slice(candidates, half, candidates.rows - half));
        }
        throw RunError("a key in {}: {}", lookup_.table->title(), errors.inRowOrder().front().message);
    };
    const auto keepRows = [&](const Column& column, bool wantsNull) {
        failOnErrors();
        RowList kept = allRows(rows.rows);
        std::erase_if(kept, [&](uint32_t row) { return column.isNull(row) != wantsNull; });
        if (kept.size() < rows.rows)
            rows = rowflow::take(rows, kept);
        return kept;
    };
    for (const LookupTable::NullTest& test : lookup_.nullTests)
        keepRows(*test.column->evaluate(rows, errors), test.wantsNull);

    std::vector<ColumnPtr> cells;
    if (lookup_.hasRanges()) {
        NumberSpellings unchecked;
        const ColumnPtr keys = lookup_.matcher.targetKeys(rows, errors, unchecked).bytes;
        cells.push_back(rowflow::take(*keys, keepRows(*keys, false)));
    }
    // Packed, this empty text is the AnswerKind::One that makes the row an answer.
    cells.push_back(makeAnswers(rows.rows));
    std::ranges::copy(withColumns(rows, lookup_.chooser.storedColumns()).columns, std::back_inserter(cells));
    RowTable::Chunk chunk = rows_->pack(rows, std::move(cells), errors);
    failOnErrors();
    return chunk;
}

void MatchTable::append(const RowTable::Chunk& chunk) {
    take(chunk.memory());
    rows_->append(chunk);
}

void MatchTable::build(unsigned threads) {
    rows_->build(run_, threads);
    if (lookup_.hasRanges() || rows_->hasRepeats())
        buildPartitions(threads);
}

void MatchTable::buildPartitions(unsigned threads) {
    parallelFor(rows_->workers(threads), RowTable::mostPartitions, [this](size_t partition) {
        run_.throwIfStopping();
        if (isSlice_ || lookup_.hasRanges())
            rankGroups(partition);
        else
            settleRepeats(partition);
    });
}

std::vector<std::string_view> MatchTable::distinctKeys() const {
    std::array<std::vector<std::string_view>, RowTable::mostPartitions> ofPartitions;
    parallelFor(rows_->workers(run_.tuning.threads), ofPartitions.size(), [&](size_t partition) {
        rows_->replaceRows(partition, [&](StoredRow row) {
            ofPartitions[partition].push_back(row.key());
            return std::string_view();
        });
    });
    std::vector<std::string_view> keys;
    for (const std::vector<std::string_view>& own : ofPartitions)
        keys.insert(keys.end(), own.begin(), own.end());
    return keys;
}

void MatchTable::settleRepeats(size_t partition) {
    const MatchChooser& chooser = lookup_.chooser;
    std::vector<std::string_view> stored;
    std::string room;
    uint64_t settled = 0;
    rows_->replaceRows(partition, [&](StoredRow last) -> std::string_view {
        if (!last.next())
            return {};
        run_.throwIfStopping();
        stored.clear();
        last.forEachWithKey([&](StoredRow row) { stored.push_back(row.cells()); });
        if (chooser.mergesRepeats() && std::ranges::count(stored, stored.front()) == std::ssize(stored))
            return {};

        // Only what is large is worth a visit to the budget, which all threads share.
        const uint64_t needed = memoryToRank(stored) * (chooser.keepsAll() ? 2 : 1);
        const uint64_t reserved = needed > LookupMemory::bytesOfBatch / 16 ? needed : 0;
        take(reserved);
        const auto count = static_cast<uint32_t>(stored.size());
        MatchChooser::Ranking ranking = chooser.rank(stored, {&count, 1});
        ranking.ranks.reset();
        MatchChooser::Shortlist list{.disorder = ranking.disorders[0]};
        for (const uint32_t place : chooser.leadersOf(ranking, 0, count))
            list.answers.push_back(ranking.answers[place]);
        list.unlisted = count - list.answers.size();
        const std::string_view answer = chooser.choose(list, room);
        if (isError(answer))
            hasErrors_ = true;
        release(reserved);
        settled += StoredRow::headerSize + last.key().size() + answer.size();
        if (settled > LookupMemory::bytesOfBatch / 16)
            take(std::exchange(settled, 0));
        return answer;
    });
    take(settled);
}

void MatchTable::rankGroups(size_t index) {
    std::vector<std::string_view> keys;
    std::vector<std::string_view> stored;
    RowList ends;
    auto partition = std::make_unique<Partition>();
    Group group{partition.get(), 0, 0};
    uint64_t kept = 0;
    rows_->replaceRows(index, [&](StoredRow last) {
        last.forEachWithKey([&](StoredRow row) {
            const std::string_view cells = row.cells();
            const char* cursor = cells.data();
            if (lookup_.hasRanges())
                keys.push_back(packed::readText(cursor));
            stored.emplace_back(cursor, cells.data() + cells.size());
        });
        group.begin = std::exchange(group.end, static_cast<uint32_t>(stored.size()));
        ends.push_back(group.end);
        kept += StoredRow::headerSize + last.key().size() + sizeof group;
        return std::string_view(reinterpret_cast<const char*>(&group), sizeof group);
    });
    if (stored.empty())
        return;
    constexpr uint64_t bytesOfRowAndPart = 48;
    kept += stored.size() * bytesOfRowAndPart * (orderedParts_.size() + likeParts_.size() + 1);
    const uint64_t reserved = memoryToRank(stored);
    take(kept + reserved);
    MatchChooser::Ranking& ranking = partition->ranking = lookup_.chooser.rank(stored, ends);
    if (!isSlice_)
        ranking.ranks.reset();
    if (lookup_.hasRanges()) {
        std::ranges::transform(ranking.rows, stored.begin(), [&](uint32_t row) { return keys[row]; });
        indexRanges(*partition, stored, ends);
    } else {
        for (uint32_t begin = 0; const uint32_t end : ends) {
            if (end - begin > 1)
                partition->leaders[begin] = lookup_.chooser.leadersOf(ranking, begin, end);
            begin = end;
        }
    }
    release(reserved);
    partitions_[index] = std::move(partition);
    if (isAsOf_ && !isSlice_ && ranking.disorders.empty())
        storeSteps(index);
}

/// Only for the groups whose answers are so small that a copy costs little.
void MatchTable::storeSteps(size_t index) {
    constexpr size_t largestAnswer = 64;
    constexpr size_t mostRows = 1 << 20;
    const Partition& partition = *partitions_[index];
    const std::span answers = partition.ranking.answers;
    std::string cells;
    uint64_t stored = 0;
    rows_->replaceRows(index, [&](StoredRow row) -> std::string_view {
        const Group group = Group::of(row);
        if (group.end - group.begin > mostRows ||
            std::ranges::any_of(answers.subspan(group.begin, group.end - group.begin),
                                [](std::string_view answer) { return answer.size() > largestAnswer; }))
            return {};
        cells = row.cells();
        partition.asOf->appendSteps(cells, group.begin, group.end, answers);
        if (cells.size() == sizeof group)
            return {};
        stored += StoredRow::headerSize + row.key().size() + cells.size();
        return cells;
    });
    take(stored);
}

void MatchTable::indexRanges(Partition& partition, std::span<const std::string_view> keys,
                             std::span<const uint32_t> groupEnds) const {
    const KeyMatcher& matcher = lookup_.matcher;
    std::vector<RangeTree::Condition> conditions;
    conditions.reserve(orderedParts_.size());
    for (const size_t part : orderedParts_)
        conditions.push_back(
            {matcher.parts()[part].op, orderedPart(matcher, part, *partOfKeys(matcher, part, keys))});
    if (isAsOf_) {
        partition.asOf.emplace(conditions.front().op, std::move(conditions.front().values), groupEnds);
        return;
    }
    for (const size_t part : likeParts_)
        partition.texts.push_back(partOfKeys(matcher, part, keys));
    RowList variants = allRows(keys.size());
    if (lookup_.chooser.rule() == Rule::MustAgree) {
        boost::unordered_flat_map<std::string_view, uint32_t> firstAlike;
        for (uint32_t& place : variants)
            place = firstAlike.try_emplace(partition.ranking.answers[place], place).first->second;
    }
    partition.tree.emplace(std::move(conditions), groupEnds, std::move(variants));
}

MatchTable::Probes MatchTable::probesOf(const Keys& keys) const {
    const KeyMatcher& matcher = lookup_.matcher;
    const auto textsOf = [&](size_t part) {
        return partOfKeys(matcher, part, {keys.bytes->texts(), keys.hashes.size()}, keys.bytes->nulls());
    };
    Probes probes{matcher.equalPartsOf(keys)};
    for (const size_t part : orderedParts_)
        probes.bounds.push_back(orderedPart(matcher, part, *textsOf(part)));
    std::ranges::transform(likeParts_, std::back_inserter(probes.patterns), textsOf);
    return probes;
}

Answers MatchTable::answer(const Keys& keys, const LookupMemoryPtr& memory) const {
    return answer(probesOf(keys), memory);
}

Answers MatchTable::answer(const Batch& rows, RowErrors& errors, const LookupMemoryPtr& memory) const {
    const KeyMatcher& matcher = lookup_.matcher;
    Probes probes{lookup_.equalMatcher.probeKeys(rows, errors)};
    std::shared_ptr<Column> keys;
    const auto removeKey = [&](size_t row) {
        if (!keys)
            probes.equal.bytes = keys = relabel(*probes.equal.bytes, {Type::Text});
        keys->setNull(row);
    };
    for (size_t index = matcher.equalParts(); index < matcher.parts().size(); ++index) {
        const KeyPart& part = matcher.parts()[index];
        ColumnPtr cells = part.probe->evaluate(rows, errors);
        std::optional<OrderedKeys> times = matcher.comparedAs(index) == Type::Timestamp
                                               ? OrderedKeys::ofTimes(*cells, isZoned(part))
                                               : std::nullopt;
        if (!times)
            cells = matcher.canonicalPart(index, cells, false, errors).texts;
        if (part.op == KeyOperator::Like)
            probes.patterns.push_back(cells);
        else
            probes.bounds.push_back(times ? std::move(*times) : orderedPart(matcher, index, *cells));
        for (size_t row = 0, end = cells->hasNulls() ? rows.rows : 0; row < end; ++row) {
            if (cells->isNull(row))
                removeKey(row);
        }
    }
    std::ranges::for_each(errors.rows(), removeKey);
    return answer(probes, memory);
}

Answers MatchTable::answer(const Probes& probes, const LookupMemoryPtr& memory) const {
    const auto [found, doubt] = rows_->search(probes.equal);
    Answers answers = makeColumn({Type::Bytes}, found.size());
    answers->hold(shared_from_this());
    std::string_view* cells = answers->texts();
    if (!lookup_.hasRanges()) {
        std::ranges::transform(found, cells,
                               [](StoredRow row) { return row ? row.cells() : std::string_view(); });
    } else if (isAsOf_) {
        answerAsOf(probes, found, *answers);
    } else {
        answers->hold(memory);
        Candidates candidates;
        std::string room;
        for (size_t row = 0; row < found.size(); ++row) {
            cells[row] = {};
            if (!found[row])
                continue;
            shortlist(Group::of(found[row]), probes, row, candidates);
            room = candidates.failure;
            cells[row] = room.empty() ? lookup_.chooser.choose(candidates.list, room) : room;
            if (room.empty())
                continue;
            if (memory)
                memory->take(room.size());
            answers->setText(row, room);
        }
    }
    if (doubt)
        std::fill(cells + doubt->row, cells + found.size(),
                  answers->keepText(answerOf(AnswerKind::Fatal, doubt->message)));
    return answers;
}

void MatchTable::answerAsOf(const Probes& probes, std::span<const StoredRow> found, Column& answers) const {
    constexpr size_t ahead = 12;
    constexpr size_t cacheLine = 64;
    const OrderedKeys& bounds = probes.bounds.front();
    Candidates candidates;
    std::string room;
    for (size_t row = 0; row < found.size(); ++row) {
        if (const StoredRow later = found[std::min(row + ahead, found.size() - 1)]) {
            for (size_t line = 0; line < 5; ++line)
                prefetchAt(later.bytes().data(), line * cacheLine);
        }
        std::string_view& answer = answers.texts()[row] = {};
        if (!found[row] || !bounds.hasOrder(row))
            continue;
        const Group group = Group::of(found[row]);
        if (const std::string_view steps = found[row].cells().substr(sizeof group);
            !steps.empty() && bounds.tail(row).empty()) [[likely]] {
            answer = group.partition->asOf->payloadIn(steps.data(), bounds.head(row));
            continue;
        }
        shortlist(group, probes, row, candidates);
        room.clear();
        answer = lookup_.chooser.choose(candidates.list, room);
        if (!room.empty())
            answers.setText(row, room);
    }
}

void MatchTable::shortlist(const Group& group, const Probes& probes, size_t row,
                           Candidates& candidates) const {
    const Partition& partition = *group.partition;
    const MatchChooser::Ranking& ranking = partition.ranking;
    MatchChooser::Shortlist& list = candidates.list;
    list.answers.clear();
    candidates.ranks.clear();
    candidates.failure.clear();
    const auto disorder = ranking.disorders.find(group.begin);
    list.disorder = disorder == ranking.disorders.end() ? MatchChooser::Disorder() : disorder->second;
    const auto add = [&](uint32_t place) {
        if (place == noRow)
            return;
        list.answers.push_back(ranking.answers[place]);
        if (isSlice_)
            candidates.ranks.push_back(ranking.ranks->texts()[ranking.rows[place]]);
    };
    if (partition.asOf)
        return add(partition.asOf->first(group.begin, group.end, probes.bounds[0], row));
    if (!partition.tree) {
        if (group.end - group.begin == 1)
            add(group.begin);
        else
            std::ranges::for_each(partition.leaders.at(group.begin), add);
        list.unlisted = group.end - group.begin - list.answers.size();
        return;
    }
    if (!std::ranges::all_of(probes.bounds, [&](const OrderedKeys& bounds) { return bounds.hasOrder(row); }))
        return;
    std::vector<LikePattern> patterns;
    try {
        for (const ColumnPtr& texts : probes.patterns)
            patterns.emplace_back(texts->texts()[row]);
    } catch (const Error& error) {
        candidates.failure =
            answerOf(AnswerKind::Failure, fmt::format("is not a pattern for LIKE: {}", error.what()));
        return;
    }
    RangeTree::Query query{group.begin, group.end, probes.bounds, row};
    if (!patterns.empty()) {
        query.filter = [&](uint32_t place) {
            auto texts = partition.texts.begin();
            return std::ranges::all_of(patterns, [&](const LikePattern& pattern) {
                return pattern.matches((*texts++)->texts()[place]);
            });
        };
    }
    if (lookup_.chooser.keepsAll()) {
        std::ranges::for_each(partition.tree->all(query), add);
    } else {
        const auto [first, second] = partition.tree->first(query, lookup_.chooser.rule() != Rule::First);
        add(first);
        add(second);
    }
}

void MatchTable::forEachShortlist(const Keys& keys,
                                  const std::function<void(size_t, const Candidates&)>& visit) const {
    const Probes probes = probesOf(keys);
    const auto [found, doubt] = rows_->search(probes.equal);
    Candidates candidates;
    for (size_t row = 0; row < (doubt ? doubt->row : found.size()); ++row) {
        if (!found[row])
            continue;
        shortlist(Group::of(found[row]), probes, row, candidates);
        visit(row, candidates);
    }
    if (doubt)
        visit(doubt->row, {.failure = answerOf(AnswerKind::Fatal, doubt->message)});
}

Batch inTableLayout(const Table& table, const Batch& rows, const std::vector<size_t>& columns) {
    return spreadColumns({rows.columns, rows.rows}, columns, table.schema().size());
}

}
