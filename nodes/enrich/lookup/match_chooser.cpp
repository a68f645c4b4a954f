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
                           const std::vector<size_t>& fieldColumns, bool hasOwnOrder)
    : order_(context, settings["orderBy"].text(), columns),
      rule_(ruleNamed(settings["onMultiple"].text(), !order_.empty())), tiesGoByValue_(!hasOwnOrder),
      tableWidth_(columns.size()), fieldCount_(fieldColumns.size()), storedColumns_(fieldColumns) {
    for (const size_t column : order_.columnsUsed()) {
        if (std::ranges::count(storedColumns_, column) == 0)
            storedColumns_.push_back(column);
    }
    for (const size_t column : storedColumns_)
        storedTypes_.push_back(columns[column].type);
}

MatchChooser::Ranking MatchChooser::rank(std::vector<const char*> cursors) const {
    Ranking ranking{.fields = unpackRows(storedTypes_, cursors, nullptr)};
    Batch rows{std::vector<ColumnPtr>(tableWidth_), cursors.size()};
    for (size_t index = 0; index < storedColumns_.size(); ++index)
        rows.columns[storedColumns_[index]] = ranking.fields[index];
    ranking.fields.resize(fieldCount_);
    ranking.order =
        order_.sorted(rows, tiesGoByValue_ ? ranking.fields : std::span<const ColumnPtr>(), ranking.errors);
    ranking.answers = packAnswers(ranking.fields, rows.rows);
    return ranking;
}

std::string MatchChooser::choose(StoredRow last) const {
    std::vector<const char*> cursors;
    bool allSame = true;
    last.forEachWithKey([&](StoredRow row) {
        cursors.push_back(row.cells().data() + 1);
        allSame = allSame && row.cells() == last.cells();
    });
    if (allSame && (rule_ == Rule::MustAgree || rule_ == Rule::First))
        return std::string(last.cells());

    const Ranking ranking = rank(std::move(cursors));
    const RowList& order = ranking.order;
    if (!ranking.errors.empty())
        return orderFailure(std::ranges::min(ranking.errors.inRowOrder(), {}, &RowError::message).message);
    if (rule_ == Rule::First)
        return std::string(ranking.answers.row(order.front()));
    if (rule_ == Rule::All || rule_ == Rule::List)
        return answerOfAll(ranking, order);
    const auto different = std::ranges::find_if(
        order, [&](uint32_t row) { return ranking.answers.row(row) != ranking.answers.row(order.front()); });
    return conflictBetween(ranking, order.front(), different == order.end() ? order[1] : *different,
                           fmt::to_string(order.size()));
}

std::string MatchChooser::answerOfAll(const Ranking& ranking, std::span<const uint32_t> rowsInOrder) {
    std::vector<std::string_view> matches;
    for (const uint32_t row : rowsInOrder)
        matches.push_back(ranking.answers.row(row).substr(1));
    return answerOfMany(matches);
}

std::string MatchChooser::conflictBetween(const Ranking& ranking, uint32_t first, uint32_t second,
                                          std::string_view count) {
    return answerOf(AnswerKind::Conflict,
                    fmt::format("has {} matches, among them ({}) and ({}). Set \"orderBy\" to choose one, or "
                                "\"onMultiple\" to \"first\", \"all\" or \"list\".",
                                count, describeRow(ranking.fields, first),
                                describeRow(ranking.fields, second)));
}

std::string MatchChooser::orderFailure(std::string_view message) {
    return answerOf(AnswerKind::Failure,
                    fmt::format("has matches that \"orderBy\" cannot order: {}", message));
}

}
