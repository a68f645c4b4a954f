#include "nodes/enrich/lookup/match_chooser.h"

#include "nodes/enrich/lookup/answer.h"
#include "runtime/columns/convert.h"

#include <algorithm>

namespace rowflow {
namespace {

MatchChooser::Rule ruleNamed(const std::string& name, bool hasOrder) {
    using Rule = MatchChooser::Rule;
    if (name.empty())
        return hasOrder ? Rule::First : Rule::MustAgree;
    return name == "first"   ? Rule::First
           : name == "error" ? Rule::Error
           : name == "all"   ? Rule::All
                             : Rule::List;
}

}

MatchChooser::MatchChooser(const ExpressionContext& context, const Json& settings, const Schema& columns,
                           const std::vector<size_t>& fieldColumns, bool hasOwnOrder, bool hasRanges)
    : order_(context, settings["orderBy"].text(), columns),
      rule_(ruleNamed(settings["onMultiple"].text(), !order_.empty())), tiesGoByValue_(!hasOwnOrder),
      hasRanges_(hasRanges), tableWidth_(columns.size()), fieldCount_(fieldColumns.size()),
      storedColumns_(fieldColumns) {
    for (const size_t column : order_.columnsUsed()) {
        if (std::ranges::count(storedColumns_, column) == 0)
            storedColumns_.push_back(column);
    }
    for (const size_t column : storedColumns_)
        storedTypes_.push_back(columns[column].type);
}

MatchChooser::Ranking MatchChooser::rank(std::span<const std::string_view> storedRows,
                                         std::span<const uint32_t> groupEnds) const {
    std::vector<const char*> cursors(storedRows.size());
    std::ranges::transform(storedRows, cursors.begin(), [](std::string_view row) { return row.data() + 1; });
    const std::vector<ColumnPtr> fields = unpackRows(fieldTypes(), cursors, nullptr);
    const std::vector<const char*> fieldEnds = cursors;
    Batch rows{std::vector<ColumnPtr>(tableWidth_), storedRows.size()};
    for (size_t index = 0; index < storedColumns_.size(); ++index)
        rows.columns[storedColumns_[index]] =
            index < fieldCount_ ? fields[index] : packed::read(storedTypes_[index], cursors);

    RowErrors errors;
    Ranking ranking{.rows = allRows(rows.rows),
                    .ranks =
                        order_.ranks(rows, tiesGoByValue_ ? fields : std::span<const ColumnPtr>(), errors)};
    const std::string_view* ranks = ranking.ranks->texts();
    for (uint32_t begin = 0; const uint32_t end : groupEnds) {
        std::sort(ranking.rows.begin() + begin, ranking.rows.begin() + end, [&](uint32_t a, uint32_t b) {
            const int order = ranks[a].compare(ranks[b]);
            return order != 0 ? order < 0 : a < b;
        });
        begin = end;
    }
    ranking.answers.reserve(rows.rows);
    for (const uint32_t row : ranking.rows)
        ranking.answers.emplace_back(storedRows[row].data(), fieldEnds[row]);

    for (const RowError& error : errors.inRowOrder()) {
        const auto end = std::ranges::upper_bound(groupEnds, error.row);
        const uint32_t begin = end == groupEnds.begin() ? 0 : end[-1];
        const auto [entry, isNew] = ranking.disorders.try_emplace(begin, Disorder{error.message});
        entry->second.message = std::min(entry->second.message, error.message);
        const std::span group = storedRows.subspan(begin, *end - begin);
        if (isNew && (group.size() == 1 || mergesRepeats()) &&
            std::ranges::count(group, group.front()) == std::ssize(group))
            entry->second.soleRow = group.front();
    }
    return ranking;
}

RowList MatchChooser::leadersOf(const Ranking& ranking, uint32_t begin, uint32_t end) const {
    RowList places{begin};
    for (uint32_t place = begin + 1; place < end && rule_ != Rule::First; ++place) {
        const bool differs = !keepsAll() && ranking.answers[place] != ranking.answers[begin];
        if (keepsAll() || differs || place == begin + 1)
            places.push_back(place);
        if (differs)
            break;
    }
    return places;
}

std::string_view MatchChooser::choose(const Shortlist& list, std::string& room) const {
    const std::vector<std::string_view>& answers = list.answers;
    if (answers.empty())
        return {};
    if (list.disorder.fails())
        return room = answerOf(AnswerKind::Failure,
                               "has matches that \"orderBy\" cannot order: " + list.disorder.message);
    if (rule_ == Rule::First || answers.size() == 1)
        return answers.front();
    if (keepsAll())
        return room = answerOfMany(answers);
    auto other =
        std::ranges::find_if(answers, [&](std::string_view answer) { return answer != answers.front(); });
    if (other == answers.end() && rule_ == Rule::MustAgree)
        return answers.front();
    // A search of ranges stops at the second match.
    if (other == answers.end() || (hasRanges_ && rule_ == Rule::Error))
        other = answers.begin() + 1;
    return room = answerOf(
               AnswerKind::Conflict,
               fmt::format("has {} matches, among them ({}) and ({}). Set \"orderBy\" to choose one, or "
                           "\"onMultiple\" to \"first\", \"all\" or \"list\".",
                           hasRanges_ ? "several" : fmt::to_string(answers.size() + list.unlisted),
                           describe(answers.front()), describe(*other)));
}

std::string MatchChooser::describe(std::string_view answer) const {
    const char* cursor = answer.data() + 1;
    return describeRow(unpackRows(fieldTypes(), {&cursor, 1}, nullptr), 0);
}

}
