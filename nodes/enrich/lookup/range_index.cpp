#include "nodes/enrich/lookup/range_index.h"

#include <boost/container/small_vector.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace rowflow {

struct RangeIndex::Search {
    const Group& group;
    boost::container::small_vector<Accepted, 4> accepted;
    std::vector<LikePattern> patterns;
    /// Where all matches are wanted: their places.
    RowList* all = nullptr;
    /// Otherwise the best place so far, among the rows that are not of `unwantedVariant`.
    uint32_t best = none;
    uint32_t unwantedVariant = none;
    /// At most 1 if no second row can have met the conditions.
    size_t matchesSeen = 0;
};

std::pair<uint32_t, uint32_t> RangeIndex::Condition::positionsOf(const OrderedKey& value) const {
    // Without a branch, since each step of the search goes either way.
    size_t first = 0;
    for (size_t count = heads.size(); count > 0; count /= 2)
        first += heads[first + count / 2 - (count % 2 == 0 ? 1 : 0)] < value.head ? (count + 1) / 2 : 0;
    if (first == heads.size() || heads[first] != value.head)
        return {first, first};
    const auto start = values.begin() + static_cast<ptrdiff_t>(first);
    const auto found = *start < value ? std::lower_bound(start, values.end(), value) : start;
    const size_t less = found - values.begin();
    return {less, less + (found != values.end() && *found == value ? 1 : 0)};
}

RangeIndex::RangeIndex(const RowTable& table, const KeyMatcher& matcher, const MatchChooser& chooser)
    : matcher_(matcher), rule_(chooser.rule()) {
    for (size_t index = matcher.equalParts(); index < matcher.parts().size(); ++index) {
        const KeyPart& part = matcher.parts()[index];
        if (part.op == KeyOperator::Like)
            likeParts_.push_back(index);
        else
            conditions_.push_back(
                {index, part.op,
                 part.target->type().type == Type::Instant || part.probe->type().type == Type::Instant});
    }
    std::vector<const char*> cursors;
    addRows(table, cursors);
    ranking_ = chooser.rank(std::move(cursors));
    numberRows();

    const size_t width = conditions_.size();
    const std::vector<uint32_t> values = numberValues();
    const auto valuesOf = [&](const Row& row) { return std::span(values).subspan(row.index * width, width); };
    const std::vector<RowError> errors = ranking_.errors.inRowOrder();
    for (auto& [key, group] : groups_) {
        const auto first = std::ranges::lower_bound(errors, group.begin, {}, &RowError::row);
        const auto last = std::ranges::lower_bound(errors, group.end, {}, &RowError::row);
        if (first != last && group.end - group.begin > 1)
            group.failure = MatchChooser::orderFailure(
                std::ranges::min_element(first, last, {}, &RowError::message)->message);
        std::sort(rows_.begin() + group.begin, rows_.begin() + group.end, [&](const Row& a, const Row& b) {
            return std::ranges::lexicographical_compare(valuesOf(a), valuesOf(b));
        });
    }
    for (const Row& row : rows_)
        std::ranges::copy(valuesOf(row), std::back_inserter(rowValues_));

    nodes_.resize(std::bit_ceil(rows_.size() / rowsInLeaf + 1) * 2);
    nodeSpans_.resize(nodes_.size() * width);
    summarise(1, 0, static_cast<uint32_t>(rows_.size()));
}

void RangeIndex::addRows(const RowTable& table, std::vector<const char*>& cursors) {
    table.forEachKey([&](StoredRow last) {
        const auto begin = static_cast<uint32_t>(cursors.size());
        last.forEachWithKey([&](StoredRow row) {
            const char* cursor = row.cells().data();
            keys_.push_back(packed::readText(cursor));
            cursors.push_back(cursor + 1);
        });
        groups_[last.cells().data()] = {begin, static_cast<uint32_t>(cursors.size())};
    });
}

void RangeIndex::numberRows() {
    rows_.resize(keys_.size());
    boost::unordered_flat_map<std::string_view, uint32_t> variants;
    for (uint32_t place = 0; place < rows_.size(); ++place) {
        const uint32_t index = ranking_.order[place];
        const bool alikeIsOne = rule_ == MatchChooser::Rule::MustAgree;
        rows_[index] = {index, place,
                        alikeIsOne ? variants.try_emplace(ranking_.answers.row(index), place).first->second
                                   : place};
        variantAt_.push_back(rows_[index].variant);
    }
}

/// For each row by its index, the position of its value in each condition.
std::vector<uint32_t> RangeIndex::numberValues() {
    const size_t width = conditions_.size();
    std::vector<uint32_t> numbers(keys_.size() * width, none);
    for (size_t slot = 0; slot < width; ++slot) {
        Condition& condition = conditions_[slot];
        std::vector<std::pair<OrderedKey, uint32_t>> sorted;
        for (uint32_t index = 0; index < keys_.size(); ++index) {
            const std::string_view part = keyPart(keys_[index], condition.part, matcher_.parts().size());
            if (auto value = orderedKey(part, matcher_.comparedAs(condition.part), condition.zoned))
                sorted.emplace_back(std::move(*value), index);
        }
        std::ranges::sort(sorted);
        for (auto& [value, index] : sorted) {
            if (condition.values.empty() || condition.values.back() != value) {
                condition.heads.push_back(value.head);
                condition.values.push_back(std::move(value));
            }
            numbers[index * width + slot] = static_cast<uint32_t>(condition.values.size() - 1);
        }
    }
    return numbers;
}

void RangeIndex::summarise(size_t node, uint32_t begin, uint32_t end) {
    const size_t width = conditions_.size();
    bool isFirst = true;
    const auto include = [&](const Node& part, auto spanOf) {
        nodes_[node].bestPlace = std::min(nodes_[node].bestPlace, part.bestPlace);
        nodes_[node].variant =
            std::exchange(isFirst, false) || nodes_[node].variant == part.variant ? part.variant : none;
        for (size_t slot = 0; slot < width; ++slot) {
            Span& span = nodeSpans_[node * width + slot];
            span = {std::min(span.least, spanOf(slot).least), std::max(span.greatest, spanOf(slot).greatest)};
        }
    };
    if (end - begin <= rowsInLeaf) {
        for (uint32_t row = begin; row < end; ++row)
            include({rows_[row].place, rows_[row].variant}, [&](size_t slot) {
                return Span{rowValues_[row * width + slot], rowValues_[row * width + slot]};
            });
        return;
    }
    const uint32_t split = begin + (end - begin) / 2;
    summarise(node * 2, begin, split);
    summarise(node * 2 + 1, split, end);
    for (const size_t child : {node * 2, node * 2 + 1})
        include(nodes_[child], [&](size_t slot) { return nodeSpans_[child * width + slot]; });
}

/// False if the key can match nothing.
bool RangeIndex::accept(std::string_view key, Search& search) const {
    const size_t parts = matcher_.parts().size();
    for (const Condition& condition : conditions_) {
        const auto value = orderedKey(keyPart(key, condition.part, parts),
                                      matcher_.comparedAs(condition.part), condition.zoned);
        if (!value)
            return false;
        const auto count = static_cast<uint32_t>(condition.values.size());
        const auto [less, notGreater] = condition.positionsOf(*value);
        switch (condition.op) {
        case KeyOperator::Less:
        case KeyOperator::LessOrEqual:
            search.accepted.push_back({0, condition.op == KeyOperator::Less ? less : notGreater, count});
            break;
        case KeyOperator::Greater:
        case KeyOperator::GreaterOrEqual:
            search.accepted.push_back(
                {condition.op == KeyOperator::Greater ? notGreater : less, count, count});
            break;
        default:
            search.accepted.push_back({0, count, notGreater > less ? less : count});
        }
    }
    for (const size_t part : likeParts_)
        search.patterns.emplace_back(keyPart(key, part, parts));
    return true;
}

bool RangeIndex::meets(uint32_t position, const Search& search) const {
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const uint32_t value = rowValues_[position * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        if (value < accepted.begin || value >= accepted.end || value == accepted.excluded)
            return false;
    }
    for (size_t slot = 0; slot < likeParts_.size(); ++slot) {
        if (!search.patterns[slot].matches(
                keyPart(keys_[rows_[position].index], likeParts_[slot], matcher_.parts().size())))
            return false;
    }
    return true;
}

inline bool RangeIndex::mayMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const {
    bool may = (end > search.group.begin) & (begin < search.group.end);
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const Span span = nodeSpans_[node * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        may &= (span.greatest >= accepted.begin) & (span.least < accepted.end) &
               ((span.least != accepted.excluded) | (span.greatest != span.least));
    }
    return may;
}

inline bool RangeIndex::allMeet(size_t node, uint32_t begin, uint32_t end, const Search& search) const {
    bool all = (begin >= search.group.begin) & (end <= search.group.end) & likeParts_.empty();
    for (size_t slot = 0; slot < search.accepted.size(); ++slot) {
        const Span span = nodeSpans_[node * search.accepted.size() + slot];
        const Accepted& accepted = search.accepted[slot];
        all &= (span.least >= accepted.begin) & (span.greatest < accepted.end) &
               ((accepted.excluded < span.least) | (accepted.excluded > span.greatest));
    }
    return all;
}

/// Some row below `node` may meet the conditions.
void RangeIndex::descend(size_t node, uint32_t begin, uint32_t end, Search& search) const {
    // Mostly just one half can hold a match, and following it takes no unpredictable branch.
    while (end - begin > rowsInLeaf) {
        const uint32_t split = begin + (end - begin) / 2;
        const bool left = mayMeet(node * 2, begin, split, search);
        const bool right = mayMeet(node * 2 + 1, split, end, search);
        if (left == right) {
            if (left)
                descendBoth(node, begin, end, search);
            return;
        }
        node = node * 2 + static_cast<size_t>(right);
        begin += (split - begin) * static_cast<uint32_t>(right);
        end -= (end - split) * static_cast<uint32_t>(left);
    }
    for (uint32_t position = std::max(begin, search.group.begin); position < std::min(end, search.group.end);
         ++position) {
        if (!meets(position, search) || rows_[position].variant == search.unwantedVariant)
            continue;
        ++search.matchesSeen;
        if (search.all)
            search.all->push_back(rows_[position].place);
        else
            search.best = std::min(search.best, rows_[position].place);
    }
}

void RangeIndex::descendBoth(size_t node, uint32_t begin, uint32_t end, Search& search) const {
    const Node& summary = nodes_[node];
    if (search.unwantedVariant != none && summary.variant == search.unwantedVariant)
        return;
    if (summary.bestPlace >= search.best || (!search.all && allMeet(node, begin, end, search) &&
                                             variantAt_[summary.bestPlace] != search.unwantedVariant)) {
        search.best = std::min(search.best, summary.bestPlace);
        search.matchesSeen += 2;
        return;
    }
    // The half with the better row goes first, so that the other can mostly be skipped.
    const uint32_t split = begin + (end - begin) / 2;
    const bool rightFirst = nodes_[node * 2 + 1].bestPlace < nodes_[node * 2].bestPlace;
    for (const bool right : {rightFirst, !rightFirst})
        descend(node * 2 + (right ? 1 : 0), right ? split : begin, right ? end : split, search);
}

std::string_view RangeIndex::answer(StoredRow last, std::string_view key, Column& answers) const {
    using Rule = MatchChooser::Rule;
    Search search{groups_.at(last.cells().data())};
    try {
        if (!accept(key, search))
            return {};
    } catch (const Error& error) {
        return answers.keepText(
            answerOf(AnswerKind::Failure, fmt::format("is not a pattern for LIKE: {}", error.what())));
    }
    RowList matches;
    search.all = rule_ == Rule::All || rule_ == Rule::List ? &matches : nullptr;
    const auto run = [&] {
        descend(1, 0, static_cast<uint32_t>(rows_.size()), search);
        return std::exchange(search.best, none);
    };
    const uint32_t first = run();
    if (first == none && matches.empty())
        return {};
    if (!search.group.failure.empty())
        return answers.keepText(search.group.failure);
    if (search.all) {
        std::ranges::sort(matches);
        std::ranges::transform(matches, matches.begin(),
                               [&](uint32_t place) { return ranking_.order[place]; });
        return answers.keepText(MatchChooser::answerOfAll(ranking_, matches));
    }
    search.unwantedVariant = variantAt_[first];
    if (const uint32_t second = rule_ == Rule::First || search.matchesSeen < 2 ? none : run(); second != none)
        return answers.keepText(MatchChooser::conflictBetween(ranking_, ranking_.order[first],
                                                              ranking_.order[second], "several"));
    return ranking_.answers.row(ranking_.order[first]);
}

}
